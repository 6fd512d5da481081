"""Looking things up in a request and its context, without reading all of them into tokens."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from spansmith.pipeline.text.words import terms

_COMMON = 30  # a term found this often says nothing about where to look
_REACH = 120  # characters of evidence on either side of the best place
_WORD_CHARACTER = re.compile(r"\w", re.ASCII)


class Evidence:
    def __init__(self, text: str) -> None:
        self.text = text
        self._has_term: dict[str, bool] = {}

    @cached_property
    def folded(self) -> str:
        return self.text.casefold()

    def has_term(self, term: str) -> bool:
        if term not in self._has_term:
            self._has_term[term] = term in self.folded
        return self._has_term[term]

    def has_name(self, name: str) -> bool:
        """As a whole word, in the same letter case."""
        return any(
            not (start and _WORD_CHARACTER.match(self.text, start - 1))
            and not _WORD_CHARACTER.match(self.text, start + len(name))
            for start in _starts(self.text, name)
        )

    def nearest(self, words: str) -> str | None:
        """The stretch where the rarest of these words stand closest together."""
        # Offsets must hold in the text itself, which case folding can lengthen.
        text = self.folded if len(self.folded) == len(self.text) else self.text
        places = [list(islice(_starts(text, t), _COMMON)) for t in dict.fromkeys(terms(words))]
        middle = _densest(starts for starts in places if len(starts) < _COMMON)
        if middle is None:
            return None
        start, end = max(0, middle - _REACH), middle + _REACH
        start = self.text.rfind("\n", start, middle) + 1 or start
        return self.text[start:end].partition("\n")[0].strip()


def _starts(text: str, part: str) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + 1)


def _densest(places: Iterable[list[int]]) -> int | None:
    """Each term votes once for every stretch that it is in or beside; rare terms weigh more."""
    votes: dict[int, float] = defaultdict(float)
    members: dict[int, list[int]] = defaultdict(list)
    step = _REACH // 2
    for starts in places:
        near = {start // step + shift: start for start in starts for shift in (-1, 0, 1)}
        for stretch, start in near.items():
            votes[stretch] += 1 / len(starts)
            members[stretch].append(start)
    if not votes:
        return None
    best = sorted(members[max(votes, key=votes.__getitem__)])
    return best[len(best) // 2]
