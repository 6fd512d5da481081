"""Telling the version 3.10 from the number 3.10, by the words around it."""

import re

_NAME_BEFORE = re.compile(r"([^\W\d][\w.+#-]*)[`*]*(:? +[`*]*|[-@/]| ?[=~><]= ?)$")
_UNIT_AFTER = re.compile(
    r"[`*]* ?(?:[%‰°€$£×]|(?:[mµn]?s|secs?|seconds?|mins?|minutes?|h|hours?|days?|years?|[kcm]?m"
    r"|[km]?g|[kmgt]i?b|[kmg]?hz|[km]?[wv]|x|times|points?|percent|million|billion|miles?"
    r"|met(?:er|re)s?|lit(?:er|re)s?|dollars?|euros?|pounds?|volts?|watts?|grams?|degrees?)\b)",
    re.I,
)
_VERSION_WORDS = """v v. ver ver. version versions versión versione versão versie release rev
revision section chapter python node node.js java ruby go rust perl php pip npm numpy pandas scipy
django flask pytest torch react ubuntu debian linux gcc clang cuda sphinx postgres"""
# Words that come before a measurement, whatever their letter case.
_PLAIN_WORDS = """a an the about above after almost an and approximately are around at be been
before below between but by each every for from get gets had has have in into is it its just least
most near nearly not now of on only or over per plus roughly some still than that then these this to
under up versus vs was were when while with within yet accuracy alpha amount area auc auroc average
balance beta bleu cost costs coverage density depth distance dropout duration error f1 factor fee
fell gives got height hit holds index latency lasts length level load loss lost magnitude margin max
maximum mean measures median min minimum needs paid pay pays ph precision price probability rate
rating ratio reaches recall returns rose rouge scale score scores size shows speed spent sum takes
temperature threshold time timeout took total uses value weighs weight width usd eur gbp chf cad aud
rs"""
_UNSPACED_VERSION_WORDS = ("版本", "バージョン", "버전", "เวอร์ชัน")
_VERBS = ("ed", "ing", "ly")
VERSION_WORDS, PLAIN_WORDS = frozenset(_VERSION_WORDS.split()), frozenset(_PLAIN_WORDS.split())


def _announces_version(name: str) -> bool:
    return name.lower() in VERSION_WORDS or name.lower().endswith("version")


def name_before(text: str, start: int, end: int) -> str | None:
    """The word before a numeral, unless it or a unit shows that the numeral is a measurement."""
    found = _NAME_BEFORE.search(text, max(start - 32, 0), start)
    if not found:
        return None
    name = found[1].lower()
    if _announces_version(name):
        return found[1]
    before = text[max(found.start() - 2, 0) : found.start()]
    is_proper = name != found[1] and before[:1].isalpha() and before.endswith(" ")
    is_plain = name in PLAIN_WORDS or name[-1] == "." or (name.endswith(_VERBS) and not is_proper)
    return None if is_plain or ":" in found[2] or _UNIT_AFTER.match(text, end) else found[1]


def is_version(text: str, start: int, end: int) -> bool:
    """Whether a numeral with one dot follows "version" or a product's name."""
    if text[max(start - 7, 0) : start].rstrip().endswith(_UNSPACED_VERSION_WORDS):
        return True
    name = name_before(text, start, end)
    if name is None:
        return False
    is_pinned = text[start - 2 : start] in ("==", "~=") and text[start - 3] != " "
    # After a capital alone, as in "Kappa 0.50", a numeral below one is nearly always a measurement.
    is_product = name != name.lower() and text[start] != "0"
    return is_pinned or is_product or _announces_version(name)
