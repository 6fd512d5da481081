"""One item as the rules see it. Everything is worked out on first use."""

import re
from collections.abc import Iterable
from functools import cached_property
from random import Random
from typing import TypeVar

from spansmith.pipeline.inject.sites import find_sites
from spansmith.pipeline.inject.sites.site import Site, line_range
from spansmith.pipeline.inject.words import words_of
from spansmith.pipeline.records import Gold

T = TypeVar("T")

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_TERM = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]{{2,}})")
_BREAK = re.compile(r"\n|(?<=[^\WA-Z][.!?]) (?=[^a-z])|(?<=[。！？])")
_WORD_CHARACTER = re.compile(rf"[^\W{_UNSPACED}]")
_MIN_SHARED_TERMS = 2
_NEGATED_SHARE = 0.5


class Scene:
    def __init__(self, gold: Gold, rng: Random) -> None:
        self.gold = gold
        self.answer = gold.answer
        self.rng = rng
        self.words = words_of(gold.language)
        self.sites = find_sites(gold)
        self._shared_terms: dict[str, list[int]] = {}

    def shuffled(self, items: Iterable[T]) -> list[T]:
        distinct = list(dict.fromkeys(items))
        self.rng.shuffle(distinct)
        return distinct

    @cached_property
    def may_negate(self) -> bool:
        """True answers are seldom negative, so "not" and "un-" would mark edits if always added."""
        return self.rng.random() < _NEGATED_SHARE

    @cached_property
    def _everything(self) -> str:
        return "\n".join((self.gold.question, self.gold.context, self.answer)).lower()

    def is_absent(self, text: str) -> bool:
        """Whether the request, context and answer all lack it, in any letter case."""
        return not mentions(self._everything, text.lower())

    @cached_property
    def identifiers(self) -> list[str]:
        text = f"{self.answer}\n{self.gold.context}"
        return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w{2,}", text, re.ASCII)))

    def sentence_range(self, site: Site) -> tuple[int, int]:
        around = (
            (other.start, other.end)
            for other in self.sites
            if other.kind == "sentence" and other.start <= site.start < other.end
        )
        return next(around, line_range(self.answer, site.start))

    def sentence(self, site: Site) -> str:
        return self.answer[slice(*self.sentence_range(site))]

    def before(self, site: Site, length: int = 30) -> str:
        return self.answer[max(site.start - length, 0) : site.start]

    def after(self, site: Site, length: int = 30) -> str:
        return self.answer[site.end : site.end + length]

    def is_stated(self, site: Site) -> bool:
        """Whether the context has the site's text, in a sentence about the same thing."""
        own = len(self._terms(site.text))
        # Tools are terse: "exits with code 1" rests on "exit 1".
        most = 1 if self.gold.modality == "tool_output" else _MIN_SHARED_TERMS
        needed = own + min(most, len(self._terms(self.sentence(site))) - own)
        return needed > own and any(
            shared >= needed and self._has(sentence, site)
            for sentence, shared in self._compared(site)
        )

    def related(self, site: Site) -> str:
        """The sentences of the context in which another value might be just as true."""
        needed = max(_MIN_SHARED_TERMS, len(self._terms(self.sentence(site))) // 5)
        sentences = (
            sentence
            for sentence, shared in self._compared(site)
            if shared >= needed or self._has(sentence, site)
        )
        return "\n".join((self.gold.question, self.answer, *sentences))

    def _has(self, sentence: str, site: Site) -> bool:
        """The site's text, or in a reworded answer its value in another spelling."""
        if mentions(sentence, site.text):
            return True
        rewrites = self.gold.metadata.get("reworded", ())
        sources = (one["from"] for one in rewrites if one["to"] == site.text)
        return site.kind in ("number", "date") and any(mentions(sentence, old) for old in sources)

    def _compared(self, site: Site) -> Iterable[tuple[str, int]]:
        sentence = self.sentence(site)
        if sentence not in self._shared_terms:
            terms = self._terms(sentence)
            self._shared_terms[sentence] = [len(terms & other) for other in self._context_terms]
        return zip(self._context_sentences, self._shared_terms[sentence], strict=True)

    @cached_property
    def _context_sentences(self) -> list[str]:
        return [sentence for sentence in _BREAK.split(self.gold.context) if sentence]

    @cached_property
    def _context_terms(self) -> list[set[str]]:
        return [self._terms(sentence) for sentence in self._context_sentences]

    def _terms(self, text: str) -> set[str]:
        skipped = self.words.function_words
        found = _TERM.findall(text.lower())
        return {pair or word.removesuffix("s") for pair, word in found if word not in skipped}


def mentions(text: str, phrase: str) -> bool:
    """Whether the phrase occurs other than inside a longer word."""
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        if not _joined(text, start) and not _joined(text, end):
            return True
        start = text.find(phrase, start + 1)
    return False


def _joined(text: str, position: int) -> bool:
    if text[position - 1 : position].isdigit() and text[position : position + 1].isalpha():
        return False  # a unit or an ordinal's ending
    return position > 0 and all(_WORD_CHARACTER.match(text, at) for at in (position - 1, position))
