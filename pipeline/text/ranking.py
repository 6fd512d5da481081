"""BM25 over a handful of passages."""

from collections.abc import Sequence

from spansmith.pipeline.text.words import terms


class Ranker:
    def __init__(self, passages: Sequence[str]) -> None:
        import bm25s

        self._index = bm25s.BM25()
        # The library cannot index a corpus with no term at all.
        self._index.index([terms(passage) or ["-"] for passage in passages], show_progress=False)

    def rank(self, query: str) -> list[int]:
        """The passages' indices, best first. Ties keep the order given."""
        scores = self._index.get_scores(terms(query) or ["-"])
        return sorted(range(len(scores)), key=lambda index: -round(float(scores[index]), 4))
