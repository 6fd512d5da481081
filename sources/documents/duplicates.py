"""Near-duplicate documents, found by MinHash as they stream past."""

import heapq
import zlib
from collections import Counter, defaultdict

from spansmith.pipeline.text.words import terms

_SHINGLE = 4
_SKETCH = 128
_INDEXED = 16  # the smallest hashes of a sketch, by which candidates are looked up
_CANDIDATES = 8
SIMILARITY = 0.7


class NearDuplicates:
    """Keeps the smallest hashes of each document's word runs: about 7 KB a document."""

    def __init__(self) -> None:
        self._sketches: list[tuple[str, list[int]]] = []
        self._holders: defaultdict[int, list[int]] = defaultdict(list)

    def original_of(self, name: str, text: str) -> str | None:
        """The name of an earlier document much like this one. With none, this one is recorded."""
        sketch = _sketch(text)
        votes = Counter(at for key in sketch[:_INDEXED] for at in self._holders.get(key, ()))
        for at, _ in votes.most_common(_CANDIDATES):
            earlier, other = self._sketches[at]
            if _similarity(sketch, other) >= SIMILARITY:
                return earlier
        for key in sketch[:_INDEXED]:
            self._holders[key].append(len(self._sketches))
        self._sketches.append((name, sketch))
        return None


def _sketch(text: str) -> list[int]:
    words = terms(text)
    runs = (" ".join(words[at : at + _SHINGLE]) for at in range(max(1, len(words) - _SHINGLE + 1)))
    return heapq.nsmallest(_SKETCH, {zlib.crc32(run.encode()) for run in runs})


def _similarity(one: list[int], other: list[int]) -> float:
    """An estimate of the Jaccard similarity of the two documents."""
    sample = sorted({*one, *other})[:_SKETCH]
    return len(set(sample).intersection(one, other)) / len(sample)
