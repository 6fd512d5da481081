"""Edits that only leave something out."""

from spansmith.pipeline.labels.candidate import Candidate
from spansmith.pipeline.records import Rejection


def omission(candidate: Candidate) -> Rejection | None:
    if candidate.change.omits and not candidate.change.spans:
        return Rejection("omission", "it only deletes, and what is left is still true")
    return None
