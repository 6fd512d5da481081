# What an extracted answer may say in other words. A doubtful entry makes wrong labels: leave it out.
#   same     "a/b > c": a and b may become each other or c, and c stays. An empty c drops the words.
#   before   a pattern that the sentence must end with up to there; ^ is the sentence's start
#   after    a pattern that it must go on with
#   sources  names for the context, each under a word that rules it out where the context has it
#   opening, closing   how a sentence is credited to a source; `heading` stands before a list
en:
  sources:
    passage: the passage
    excerpt: the excerpt
    extract: the extract
    text: the given text
    context: the provided context
    source: the source text
  opening: ["According to {}, ", "Based on {}, "]
  closing: [", according to {}", ", as {} states", ", as stated in {}", ", as {} notes"]
  heading: ["According to {}:", "From {}:"]
  equivalents:
    - {same: although/though, before: "^|, ", after: ' \w'}
    - {same: even though > although}
    - {same: despite/in spite of}
    - {same: "however, > but", before: ^}
    - {same: additionally/in addition/furthermore/moreover, before: ^, after: ","}
    - {same: for example/for instance, after: ","}
    - {same: therefore/thus, before: ^, after: ","}
    - {same: as a result/consequently, before: ^, after: ","}
    - {same: initially/at first, before: ^, after: ","}
    - {same: especially/particularly, before: ", "}
    - {same: "also >", before: '\b(is|are|was|were|has|have|had|can) ', after: " [a-z]{3}"}
    - {same: also > additionally, before: '\b([Hh]e|[Ss]he|[Ii]t|[Tt]hey|[Ww]e) ', after: " [a-z]{3,}(ed|s) "}
    - {same: said that/stated that, after: " (the|he|she|it|they|there) "}
    - {same: "that >", before: '\b(said|announced|claimed|reported) ', after: " (he|she|they|it) "}
    - {same: because of/owing to > due to, before: '(?<!\bis )(?<!\bwas )(?<!\bbe )', after: " (the|an?|its|their|his|her) "}
    - {same: due to > owing to/because of, before: "^|, |[a-z]{3}ed ", after: " (the|an?|its|their|his|her) "}
    - {same: as a result of > because of, before: "^|, |[a-z]{3}ed "}
    - {same: in order to > to, before: ^}
    - {same: in order to/so as to, before: '(?<!\bis )(?<!\bare )(?<!\bwas )(?<!\bwere )(?<!^)'}
    - {same: prior to > before, before: "^|, |[a-z]{3}(ed|s) "}
    - {same: shortly/soon, before: '^|, |[a-z]{3}ed ', after: ' (after|afterwards?|thereafter)\b'}
    - {same: subsequently/later, before: '\b(was|were|[Hh]e|[Ss]he|[Ii]t|[Tt]hey|and) ', after: " [a-z]{3,}ed "}
    - {same: formerly > previously}
    - {same: previously > earlier, before: '\bhad '}
    - {same: mainly/primarily > chiefly}
    - {same: usually/typically, before: '(?<!\ba )(?<!\bthan )(?<!\bmore )'}
    - {same: completely/entirely, before: '(?<!\bnot )'}
    - {same: rapidly > quickly, after: '[.,]'}
    - {same: nearly/almost, before: '(?<!\bnot )', after: ' (\$?\d|all |every |half )'}
    - {same: approximately/roughly > about/around, before: '(?<!\ban )(?<!\ba )', after: ' [$€£]?\d'}
    - same: about/around > approximately/roughly
      before: '\b(of|by|to|at|for|from|in|with|is|was) '
      after: ' [$€£]?\d[\d.,:]*(%|\s(per ?cent|million|billion|km|m|metres|meters|miles|feet|[ap]\.?m|years|hours|minutes)\b)'
    - same: more than/over
      before: '\b(of|with|by|for|in|to|at) '
      after: ' [$€£]?(?!\d{4}\b)\d'
    - same: several > a number of
      before: &plain '^|, |\b(of|in|by|with|for|to|on|from|and|had|has|have) '
      after: &plural ' (?!(hundred|thousand|million|billion|dozen|ten|time|other)s?\b)([a-z]+(al|ent|ic|or|er) )?([a-z]{3,}s|people)\b'
    - {same: many/numerous, before: *plain, after: *plural}
    - {same: among/amongst}
    - {same: toward/towards}
    - {same: afterward/afterwards}
    - {same: whilst > while}
    - {same: began > started, after: &doing " (to [a-z]|(?!during)[a-z]{3,}ing )"}
    - {same: started > began, before: '\b([Hh]e|[Ss]he|[Tt]hey|[Ww]e|who) ', after: *doing}
    - {same: attempted to > tried to, before: '\b([Hh]e|[Ss]he|[Tt]hey|who|had|and) '}
    - {same: attempting to/trying to, before: '\b(while|was|were|when) '}
    - same: took place > occurred
      after: &when ' (on|in) (\d\d? )?((Jan|Febr)uary|March|April|May|June|July|August|(Septem|Octo|Novem|Decem)ber|\d{4})\b'
    - {same: occurred > happened, after: *when}
    - {same: located/situated, before: '\b(is|are) ', after: " (near|between|on the|in the (north|south|east|west|cent))"}
    - {same: purchased > bought, before: '\b(was|were|[Hh]e|[Ss]he|[Tt]hey|had) '}
    - {same: consisting of > made up of}
    - {same: composed of > made up of}
    - {same: also known as > also called, after: ' (the )?[A-Z`"“]'}
    - {same: entire > whole, before: '\bthe '}
    - {same: each year/every year, after: '[.,]'}
    - {same: around the world > across the world, before: '\b(from|countries|people|cities) '}
    - {same: wide variety of > wide range of}
    - {same: allows you to/lets you, after: " [a-z]"}
    - {same: want to/wish to > would like to, before: '\b[Ii]f you '}
    - {same: ensure that/make sure that}
    - {same: utilizes/utilises > uses}
    - {same: utilize/utilise > use}
    - {same: "can't > cannot", after: &verb ' (?!(I|you|we|he|she|it|they)\b)'}
    - {same: "don't > do not", after: *verb}
    - {same: "doesn't > does not", after: *verb}
    - {same: "didn't > did not", after: *verb}
    - {same: "isn't > is not", after: *verb}
    - {same: "won't > will not", after: *verb}
    - {same: "you'll > you will"}
    - {same: "you're > you are"}
    - {same: percent/per cent, before: '\d '}
    - {same: km > kilometres, before: '(\d\d|[2-9])\s', after: '[.,]| (from|away|long|north|south|east|west)'}
de:
  sources: {Text: Text, Auszug: Auszug, Abschnitt: Abschnitt}
  opening: ["Im {} heißt es: ", "Im {} steht: "]
  closing: [", so der {}", ", wie es im {} heißt", ", wie im {} zu lesen ist"]
  equivalents:
    - {same: obwohl/obgleich}
    - {same: beispielsweise/zum Beispiel}
    - {same: außerdem/zudem}
    - {same: deshalb/deswegen}
    - {same: hauptsächlich > vorwiegend}
    - {same: bereits > schon}
    - {same: jedoch/allerdings, before: '(?<!, )'}
    - {same: ungefähr/circa > etwa/rund, after: ' \d'}
    - {same: nahezu/beinahe > fast}
    - {same: derzeit/zurzeit}
    - {same: oftmals > oft}
    - {same: normalerweise/üblicherweise}
    - {same: aufgrund/auf Grund}
zh:
  sources: {原文: 原文, 文中: 文中, 材料: 材料中, 上文: 上文}
  opening: ["{}提到，", "{}指出，", "如{}所述，"]
  equivalents:
    - {same: 但是 > 但, before: "^|，"}
    - {same: 此外 > 另外, before: ^, after: ，}
    - {same: 因此 > 所以, before: "^|，", after: ，}
    - {same: 然而 > 但是, before: ^}
    - {same: 例如/比如, before: "^|，|（"}
ja:
  sources: {本文: 本文, 資料: 資料, 原文: 原文}
  opening: ["{}によると、", "{}によれば、"]
ko:
  sources: {본문: 본문, 자료: 자료, 원문: 원문}
  opening: ["{}에 따르면 ", "{}에 의하면 "]
ru:
  sources: {текст: тексте, отрыв: отрывке, фрагмент: фрагменте}
  closing: [", как сказано в {}", ", говорится в {}", ", как указано в {}"]
cs:
  sources: {text: textu, úryv: úryvku}
  closing: [", jak stojí v {}", ", uvádí se v {}"]
