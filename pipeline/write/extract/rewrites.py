"""The ways in which one sentence can be put differently and say the same."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from spansmith.pipeline.write.extract.english import MONTH
from spansmith.pipeline.write.extract.statements import UNSPACED

_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_AS_WORD = {str(number): word for number, word in enumerate(_NUMBERS, 2)}
_RESPELLED = _AS_WORD | {word: digits for digits, word in _AS_WORD.items()}
_COUNT = re.compile(
    r"\b(?:of|with|by|for|in|after|within|had|has|have|were|first|last|least|than|only) "
    rf"({'|'.join(_RESPELLED)})(?= (?!\w*(?:third|th|quarter|hundred|thousand|llion|dozen)s\b)"
    r"(?:[a-z]{3,}[^\Wsu]s|days|people|men|women|children)\b)"
)
# After these words a date is no name, and with no number to follow it is no end of a range.
_ON = r"\b(?:[Oo]n|[Uu]ntil|[Ss]ince) "
_ALONE = r"(?=[.;)]|,? (?!(?:to|and|or|through|until) \d)[a-z]|, [A-Z])(?!\.\d)"
_DAY_FIRST = re.compile(rf"{_ON}(([1-3]?\d) ({MONTH})(?: (\d{{4}}))?){_ALONE}")
_MONTH_FIRST = re.compile(rf"{_ON}(({MONTH}) ([1-3]?\d)(?:, (\d{{4}}))?){_ALONE}")
_PERCENT = re.compile(r"(?<=\d)(\s?%| percent| per cent| Prozent)(?=[.,;)]| (?:of|der|des) )")
_PERCENT_WORDS = {"en": " percent", "de": " Prozent"}
_CONVERSION = re.compile(
    r"\d\s(?:km|m|km/h|mph|kg|°[CF]|(?:kilo)?met(?:re|er)s|miles|feet|ft|mi|mm|cm|inches)"
    r"( \([\d,.]+\s(?:mi|km|ft|m|mph|km/h|lb|°[CF]|in|mm|cm)\))"
)
_OPENING_DATE = re.compile(
    rf"(?:In|By) (?:(?:{MONTH}) )?\d{{4}}(,?)(?= (?:the|an?|he|she|it|they) )"
)


@dataclass(frozen=True)
class Rewrite:
    start: int
    end: int
    options: tuple[str, ...]


@cache
def phrasing(language: str) -> dict[str, Any]:
    text = Path(__file__).with_name("equivalents.yaml").read_text(encoding="utf-8")
    return dict(yaml.safe_load(text).get(language, {}))


def rewrites(sentence: str, language: str) -> Iterator[Rewrite]:
    yield from _equivalents(sentence, language)
    if word := _PERCENT_WORDS.get(language):
        for found in _PERCENT.finditer(sentence):
            yield Rewrite(*found.span(), (word if "%" in found[0] else "%",))
    if language == "en":
        yield from _english_values(sentence)


def _english_values(sentence: str) -> Iterator[Rewrite]:
    for found in _COUNT.finditer(sentence):
        yield Rewrite(*found.span(1), (_RESPELLED[found[1]],))
    for pattern, before_year in ((_DAY_FIRST, ", "), (_MONTH_FIRST, " ")):
        for found in pattern.finditer(sentence):
            year = before_year + found[4] if found[4] else ""
            yield Rewrite(*found.span(1), (f"{found[3]} {found[2]}{year}",))
    for found in _CONVERSION.finditer(sentence):
        yield Rewrite(*found.span(1), ("",))
    if opening := _OPENING_DATE.match(sentence):
        yield Rewrite(*opening.span(1), ("" if opening[1] else ",",))


@cache
def _table(language: str) -> list[tuple[re.Pattern[str], re.Pattern[str], list[str]]]:
    """For each entry: its words with what must follow, what must precede, and all its wordings."""
    table = []
    for entry in phrasing(language).get("equivalents", ()):
        wordings = [wording.strip() for wording in re.split("[/>]", entry["same"])]
        replaceable = entry["same"].partition(">")[0].strip().split("/")
        words = "|".join(f"[{w[0]}{w[0].upper()}]{re.escape(w[1:])}" for w in replaceable)
        if language not in UNSPACED:
            words = rf"(?<![^ (])(?:{words})(?= |[.,;](?!\S))"
        found = re.compile(f"(?:{words})(?={entry.get('after', '')})")
        table.append((found, re.compile(rf"(?:{entry.get('before', '')})\Z"), wordings))
    return table


def _equivalents(sentence: str, language: str) -> Iterator[Rewrite]:
    for pattern, before, wordings in _table(language):
        for found in pattern.finditer(sentence):
            lead, rest = sentence[: found.start()], sentence[found.end() :]
            if not before.search(lead) or _may_be_in_name(lead, found[0], rest):
                continue
            options = [new for new in wordings if new.lower() != found[0].lower()]
            if re.search(r"\b[Aa]n? \Z", lead):
                options = [new for new in options if _has_vowel(new) == _has_vowel(found[0])]
            if found[0][0].isupper():
                options = [new[0].upper() + new[1:] for new in options if new]
            if options:
                yield Rewrite(found.start(), found.end() + (options == [""]), tuple(options))


def _may_be_in_name(lead: str, words: str, rest: str) -> bool:
    is_before_capital = rest[:1] == " " and rest[1:2].isupper()
    if words[0].isupper():
        return bool(lead) or (is_before_capital and not words.endswith(","))
    return is_before_capital and bool(re.search(r"\b[A-Z]\w* \Z", lead))


def _has_vowel(words: str) -> bool:
    return bool(re.match("[aeio]", words))
