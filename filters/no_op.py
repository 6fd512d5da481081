"""Edits that leave the meaning as it was."""

from spansmith.pipeline.labels.candidate import Candidate
from spansmith.pipeline.records import Rejection


def no_op(candidate: Candidate) -> Rejection | None:
    if candidate.undoes:
        earlier = candidate.undoes.original[:80]
        return Rejection("no_op", f"together with the edit of {earlier!r} it changes no meaning")
    if candidate.change.spans:
        return None
    return Rejection(
        "no_op", "only spacing, spelling, markup, a comment or the name of a local changes"
    )
