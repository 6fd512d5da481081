# Word lists by language. Entries are separated by commas, the members of a group by slashes.
#   opposites   pairs that can stand in the same place, and of which only one can be true
#   series      groups of which one member excludes the others
#   units       members of a series that count only after a number
#   hedges      words beside a value that make it a bound or an estimate, so other values hold too
#   parts       words for the parts of a document
#   function_words  words that begin a sentence without being a name, and carry no content
en:
  opposites: >-
    increased/decreased, increases/decreases, increasing/decreasing, increase/decrease,
    higher/lower, highest/lowest, larger/smaller, largest/smallest, longer/shorter,
    longest/shortest, faster/slower, fastest/slowest, better/worse, stronger/weaker,
    strongest/weakest, older/younger, oldest/youngest, easier/harder, warmer/colder,
    heavier/lighter, wider/narrower, before/after, more than/less than, above/below,
    northern/southern, eastern/western, north/south, east/west, northeast/southwest,
    northwest/southeast, won/lost, wins/losses, winning/losing, victory/defeat,
    defeated/lost to, outperforms/underperforms, outperformed/underperformed, improves/degrades,
    reduces/raises, rose/fell, accepted/rejected, accepts/rejects,
    supported by/opposed by, included/excluded, includes/excludes, enabled/disabled,
    enables/disables, enable/disable, allows/forbids, allowed/forbidden, required/optional,
    maximum/minimum, majority/minority, positive/negative, positively/negatively,
    public/private, internal/external, inside/outside, imports/exports,
    ascending/descending, synchronous/asynchronous, supervised/unsupervised, explicit/implicit,
    explicitly/implicitly, automatically/manually, always/never,
    often/rarely, frequently/rarely, successful/unsuccessful, successfully/unsuccessfully,
    possible/impossible, likely/unlikely, able/unable, known/unknown, legal/illegal,
    available/unavailable, compatible/incompatible, valid/invalid, dependent/independent,
    similar to/different from, praised/criticized, bought/sold, opened/closed, began/ended,
    added/removed, adds/removes, gained/lost, earliest/latest, upper/lower,
    male/female, men/women, father/mother, son/daughter, brother/sister, husband/wife,
    predecessor/successor, urban/rural, permanent/temporary, permanently/temporarily,
    passed/failed, PASSED/FAILED, True/False, inner/outer, maximize/minimize,
    advantage/disadvantage, agreed/refused, guilty/innocent, domestic/foreign
  series: >-
    two/three/four/five/six/seven/eight/nine/ten/twelve, second/third/fourth/fifth/sixth/seventh,
    seconds/minutes, minutes/hours, days/weeks, weeks/months, months/years, metres/kilometres,
    meters/kilometers, KB/MB/GB, red/green/blue/yellow, gold medal/silver medal/bronze medal,
    Monday/Tuesday/Wednesday/Thursday/Friday/Saturday/Sunday, daily/weekly/monthly
  units: >-
    seconds, minutes, hours, days, weeks, months, years, metres, kilometres,
    meters, kilometers, KB, MB, GB
  hedges: >-
    over, under, about, around, approximately, approx, roughly, nearly, almost, some, than, least,
    most, up to, above, below, before, after, since, until, till, by, within, circa, c, ca, top,
    estimated, exceeding, exceeds, exceeded, beyond, prior to, or more, or less, or later,
    or higher, or newer, or above, or earlier, or so, or greater, and above, and later, and up,
    and newer, and higher, onwards, e.g, such as, example, close to, upwards of, as early as,
    for instance
  parts: section, table, figure, fig., appendix, chapter, equation, algorithm, heading
  function_words: >-
    the, a, an, in, on, at, of, for, to, from, by, with, as, and, or, but, if, when, while, after,
    before, during, since, this, that, these, those, it, its, he, she, his, her, they, their, we,
    our, you, your, is, are, was, were, be, been, has, have, had, not, also, which, who, what, how,
    however, although, both, all, each, some, many, most, other, there, then, than, into, can,
    will, would, may, such, see, use, using, following, according, despite, unlike, like, under
de:
  opposites: >-
    höher/niedriger, höhere/niedrigere, höchste/niedrigste, höchsten/niedrigsten, größer/kleiner,
    größere/kleinere, größte/kleinste, größten/kleinsten, länger/kürzer, schneller/langsamer,
    besser/schlechter, mehr als/weniger als, nördlich/südlich, nördlichen/südlichen,
    östlich/westlich, östlichen/westlichen, Norden/Süden, Osten/Westen, gewann/verlor,
    stieg/sank, erste/letzte, ersten/letzten, immer/nie, häufig/selten, möglich/unmöglich,
    oberhalb/unterhalb, innerhalb/außerhalb, bevor/nachdem, wärmer/kälter, stärker/schwächer
  series: zwei/drei/vier/fünf/sechs/sieben/acht, Minuten/Stunden/Wochen
  units: Minuten, Stunden, Wochen
  hedges: >-
    über, unter, etwa, rund, ca, circa, ungefähr, fast, knapp, gut, als, mindestens, höchstens,
    bis, bis zu, vor, nach, seit, ab, maximal, oder mehr, oder höher, oder neuer, etwas,
    nahezu, beinahe
  parts: abschnitt, tabelle, abbildung, kapitel, anhang
  function_words: >-
    der, die, das, den, dem, des, ein, eine, einer, einem, einen, im, in, am, an, auf, mit, von,
    vom, zu, zum, zur, und, oder, ist, sind, war, wurde, wird, es, er, sie, als, bei, nach, für
fr:
  opposites: >-
    avant/après, supérieur/inférieur, supérieure/inférieure, nord/sud, plus de/moins de,
    augmenté/diminué, augmente/diminue, gagné/perdu, premier/dernier, première/dernière,
    toujours/jamais, souvent/rarement, possible/impossible, maximum/minimum
  series: deux/trois/quatre/cinq/six/sept
  hedges: >-
    plus de, moins de, environ, près de, au moins, au plus, jusqu'à, vers, avant, après, depuis,
    quelque, presque, ou plus
  parts: section, tableau, figure, chapitre, annexe
  function_words: le, la, les, un, une, des, de, du, en, dans, et, il, elle, est, au, pour, par
es:
  opposites: >-
    antes/después, mayor/menor, norte/sur, más de/menos de, aumentó/disminuyó, ganó/perdió,
    primera/última, siempre/nunca, posible/imposible, máximo/mínimo, superior/inferior
  series: dos/tres/cuatro/cinco/seis/siete
  hedges: >-
    más de, menos de, unos, unas, cerca de, alrededor de, aproximadamente, casi, al menos, hasta,
    antes de, después de, desde, hacia, o más
  parts: sección, tabla, figura, capítulo, apéndice
  function_words: el, la, los, las, un, una, de, del, en, y, es, fue, por, para, con, que, se
it:
  opposites: prima di/dopo di, maggiore/minore, nord/sud, più di/meno di, vinto/perso, sempre/mai
  series: due/tre/quattro/cinque/sette
  hedges: oltre, più di, meno di, circa, quasi, almeno, fino a, fino al, prima del, dopo il, dal
  parts: sezione, tabella, figura, capitolo
  function_words: il, lo, la, gli, le, un, una, di, del, della, in, nel, e, è, per, con, che
pt:
  opposites: antes/depois, maior/menor, norte/sul, mais de/menos de, ganhou/perdeu, sempre/nunca
  series: três/quatro/cinco/seis/sete
  hedges: mais de, menos de, cerca de, aproximadamente, quase, pelo menos, até, antes de, após, desde
  parts: seção, tabela, figura, capítulo
  function_words: o, a, os, as, um, uma, de, do, da, em, no, na, e, é, foi, por, para, com, que
nl:
  opposites: hoger/lager, groter/kleiner, grootste/kleinste, meer dan/minder dan, won/verloor
  hedges: dan, ruim, ongeveer, circa, bijna, minstens, hoogstens, tot, voor, na, sinds, rond
  parts: sectie, tabel, figuur, hoofdstuk
  function_words: de, het, een, in, op, van, en, is, was, met, voor
cs:
  opposites: >-
    větší/menší, největší/nejmenší, vyšší/nižší, nejvyšší/nejnižší, severní/jižní,
    východní/západní, více než/méně než, první/poslední, delší/kratší, často/zřídka
  hedges: >-
    přes, než, asi, přibližně, kolem, okolo, téměř, zhruba, alespoň, nejméně, až, do, od, před,
    po, pod, nad, cca, před rokem, po roce, od roku, do roku
  parts: kapitola, tabulka, obrázek, oddíl
  function_words: v, ve, na, a, je, se, z, s, do, po, od, pro, že, byl, byla, jako
pl:
  opposites: większy/mniejszy, największy/najmniejszy, północnej/południowej, wygrał/przegrał
  hedges: ponad, około, ok, niż, prawie, niemal, co najmniej, do, od, przed, po, poniżej, powyżej
  parts: rozdział, tabela, rysunek
  function_words: w, we, na, i, z, do, po, od, jest, się, był
ru:
  opposites: >-
    больше/меньше, более/менее, выше/ниже, до/после, севере/юге, северу/югу, востоке/западе,
    востоку/западу, северной/южной, восточной/западной, первый/последний, первым/последним,
    выиграл/проиграл, увеличилось/уменьшилось, часто/редко, быстрее/медленнее, лучше/хуже
  series: два/три/четыре, пять/шесть/семь/восемь, двух/трёх/четырёх/пяти
  hedges: >-
    более, менее, больше, меньше, свыше, около, примерно, приблизительно, почти, до, после, от, с, к, чем, порядка,
    и выше, или выше, и более
  parts: раздел, таблица, рисунок, глава
  function_words: в, во, на, и, с, со, по, из, к, от, до, для, он, она, это, был, была, как, что
zh:
  opposites: >-
    增加/减少, 上升/下降, 最大/最小, 最高/最低, 较高/较低, 较大/较小, 之前/之后, 北部/南部,
    东部/西部, 北半球/南半球, 高于/低于, 大于/小于, 成功/失败, 启用/禁用, 最早/最晚, 最多/最少,
    最长/最短, 内部/外部, 大於/小於, 高於/低於, 較高/較低, 較大/較小
  hedges: >-
    约, 約, 约为, 約為, 约有, 約有, 超过, 超過, 近, 至少, 最多, 多达, 达, 達, 不到, 不足, 逾, 于, 於,
    以上, 以下, 左右, 多, 余, 餘, 以前, 以后, 之前, 之后, 以来, 前, 后
  parts: 表, 图, 圖, 章节
ja:
  opposites: >-
    増加/減少, 上昇/下降, 最大/最小, 最高/最低, 高い/低い, 大きい/小さい, 長い/短い, 多い/少ない,
    北部/南部, 東部/西部, 北半球/南半球, 成功/失敗, 有効/無効, 最初/最後, 内側/外側, 以前/以降
  hedges: 約, およそ, 最大, 最低, 少なくとも, 以上, 以下, 未満, 程度, ほど, 前後, 頃, 以降, 以前, 超, 余, まで
  parts: 表, 図, セクション
ko:
  opposites: >-
    증가/감소, 상승/하락, 최대/최소, 최고/최저, 높은/낮은, 높다/낮다, 북쪽/남쪽, 동쪽/서쪽,
    북반구/남반구, 북극/남극, 많은/적은, 내부/외부, 길다/짧다
  hedges: 약, 대략, 최대, 최소, 적어도, 이상, 이하, 미만, 정도, 여, 가량, 이후, 이전, 까지, 경
  parts: 그림, 섹션
he:
  opposites: לפני/אחרי, גדול/קטן, גבוה/נמוך, צפון/דרום, מזרח/מערב
  hedges: מעל, כ, לפחות, עד, לפני, אחרי, מאז, מ, בערך, ומעלה
ar:
  opposites: قبل/بعد, أكبر/أصغر, أعلى/أدنى, شمال/جنوب, شرق/غرب
  hedges: أكثر من, أقل من, حوالي, نحو, قرابة, حتى, قبل, بعد, منذ, تقريبا
