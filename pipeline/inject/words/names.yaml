# Words that tell what a name names, and words to invent names from.
people:
  men: >-
    Aaron, Adam, Ahmed, Alan, Albert, Alexander, Alfred, Andrew, Anthony, Antonio, Arthur, Ben,
    Benjamin, Bill, Bob, Brian, Bruce, Carl, Carlos, Charles, Christopher, Daniel, David, Dennis,
    Donald, Douglas, Edward, Eric, Francis, Frank, Frederick, Friedrich, Gary, George, Giovanni,
    Greg, Hans, Harold, Harry, Henry, Ian, Isaac, Ivan, Jack, Jacob, James, Jason, Jeff, Jim, Joe,
    Johann, Johannes, John, Jonathan, José, Joseph, Josh, Juan, Justin, Karl, Keith, Kenneth, Kevin,
    Larry, Louis, Luis, Luke, Marco, Mark, Martin, Matt, Matthew, Michael, Mike, Nicholas, Nick,
    Patrick, Paul, Peter, Philip, Pierre, Ralph, Raymond, Richard, Robert, Roger, Ronald, Ryan,
    Samuel, Scott, Sean, Simon, Stephen, Steve, Steven, Thomas, Tim, Timothy, Tom, Tony, Vladimir,
    Walter, Wilhelm, William
  women: >-
    Alice, Amanda, Amy, Angela, Ann, Anna, Anne, Barbara, Carol, Caroline, Catherine, Christine,
    Claire, Diana, Dorothy, Eleanor, Elena, Elizabeth, Ellen, Emily, Emma, Hannah, Helen, Jane,
    Janet, Jennifer, Jessica, Joan, Julia, Julie, Karen, Kate, Katherine, Laura, Lauren, Linda,
    Lisa, Louise, Lucy, Margaret, Maria, Marie, Martha, Mary, Megan, Melissa, Michelle, Nancy,
    Natalie, Nicole, Olivia, Patricia, Rachel, Rebecca, Ruth, Sandra, Sara, Sarah, Sophie,
    Stephanie, Susan
  surname_stems: >-
    Alder, Arn, Ather, Bal, Barn, Beck, Bel, Ben, Brad, Bram, Bren, Brock, Cald, Carn, Chad, Col,
    Cor, Cran, Dal, Dan, Den, Dor, Dray, Dun, Eld, Ell, Elm, Fair, Farn, Fen, Gar, Glad, Gran, Had,
    Hal, Har, Hart, Hol, Kel, Ken, Kirk, Lang, Lath, Lind, Lock, Mal, Mar, Mel, Mer, Nor, Oak, Or,
    Pen, Pres, Rad, Ram, Ren, Ross, Roth, Sel, Shel, Stan, Tal, Thorn, Tren, Var, Wal, Wen, Whit, Win
  surname_endings: >-
    ton, ford, ley, man, son, berg, field, wick, more, by, worth, stead, ridge, well, croft, holm,
    brook, gate, shaw, hurst, mont, quist, ner, stein, dale, combe, bury, wood, mere, strom
things:
  # The last word of a name, or the first before "of".
  heads: >-
    University, College, Institute, Academy, School, River, Lake, Island, Islands, Valley, Bay,
    County, Province, District, Street, Avenue, Road, Bridge, Park, Stadium, Arena, Airport,
    Station, Museum, Theatre, Hospital, Church, Cathedral, Castle, Palace, Hotel, Award, Awards,
    Prize, Medal, Festival, Foundation, Society, Association, Corporation, Company, Records,
    Studios, Pictures, Press, Treaty, Battle, Act, Cup, Trophy, Observatory, Laboratory, Corpus,
    Treebank, Commission, Committee
  modifiers: International, National, State, High, Memorial, Film, Music, Research, Railway
  kinds: >-
    library, package, tool, toolkit, framework, module, plugin, client, parser, wrapper, language,
    utility, implementation, extension, application, platform, film, series, novel, album, song,
    game, band, company, actor, actress, singer, writer, author, painter, politician, footballer,
    player, musician, director, dataset, corpus, benchmark, method, model, technique
  # The first six show, where the context has them, that it already passes judgement.
  judgements: >-
    popular, acclaimed, famous, renowned, praised, successful, widely admired, highly regarded,
    well-respected, celebrated, influential, outstanding, underrated, overrated, much-loved,
    remarkable, impressive, excellent, first-rate, controversial, groundbreaking, pioneering,
    brilliant, exceptional, little-known, much-criticized, unremarkable, superb, world-class
  headings: >-
    Background, Overview, Origins, Development, Reception, Legacy, Aftermath, Controversies,
    Early years, Later years, Analysis, Discussion, Methodology, Limitations, Influence, Timeline,
    Characteristics, Classification, Related work, Evaluation, Applications, Structure
  manual_headings: >-
    Configuration, Advanced usage, Troubleshooting, Deployment, Quick start, Requirements,
    Migration, Performance, Compatibility, Customization, Architecture, Recipes, Known issues
