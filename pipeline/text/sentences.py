"""Sentence boundaries in prose, Markdown and logs."""

import re
from collections.abc import Iterator

from spansmith.pipeline.text.fences import code_blocks

LIST_MARKER = re.compile(r"[ \t]*(?:>[ \t]*)*(?:[-*+•]|\d{1,3}[.)]|#{1,6})[ \t]+")

_CLOSERS = r"""["'”’»)\]*_」』）]*"""
_END = re.compile(
    rf"[.!?…؟۔।॥።։](?<![.!?]{{2}})[.!?]*{_CLOSERS}(?: ?\[\d+\])*(?=\s+(\S))|[。！？]+{_CLOSERS}"
)
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Sra|Gen|Col|Lt|Capt|Sgt|Rev|Sen|Gov|Hon|Mme"
    r"|[Ff]igs?|[Ee]qs?|Eqn|Sec|Tab|Ch|[Vv]ol|vs|cf|ca|pp|al|approx|resp|bzw|ggf|vgl|Nr"
    r"|(?:[^\W\d_]\.)+[^\W\d_]|[A-ZА-Я])$"
)
_BEFORE_NUMBER = re.compile(r"\b(?:Nos?|no|p|c|Art|Jan|Feb|Mar|Apr|Ju[nl]|Aug|Sept?|Oct|Nov|Dec)$")
_ORDINAL = re.compile(r"(?i)\b(?:am|im|zum|vom|bis|seit|dem|den|der|des|das) \d\d?$")
_AFTER_ORDINAL = re.compile(r"(?<=\d)\. (?:Jahrhundert|Jahrtausend|Jh\b)")
_MIN_WRAPPED_WORDS = 7


def sentence_ranges(text: str) -> list[tuple[int, int]]:
    """Sorted ranges with no white space at their edges.

    A heading, list item, table row or line of code or of a log ends at its line's end. Prose
    that is wrapped over lines stays together.
    """
    ranges: list[tuple[int, int]] = []
    for start, end, is_prose in _paragraphs(text):
        for stop in [*(_stops(text, start, end) if is_prose else ()), end]:
            piece = text[start:stop]
            if stripped := piece.strip():
                first = start + len(piece) - len(piece.lstrip())
                ranges.append((first, first + len(stripped)))
            start = stop
    return ranges


def _paragraphs(text: str) -> Iterator[tuple[int, int, bool]]:
    blocks = code_blocks(text)[::-1]
    lines = text.split("\n")
    start = position = 0
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        while blocks and blocks[-1].end < position:
            blocks.pop()
        end = position + len(line)
        in_code = bool(blocks) and blocks[-1].start <= end + 1
        is_prose = not in_code and not line.lstrip().startswith("|")
        if not (is_prose and _wraps(line.strip(), following.strip())):
            yield start, end, is_prose
            start = end + 1
        position = end + 1


def _wraps(line: str, following: str) -> bool:
    if line.count(" ") < _MIN_WRAPPED_WORDS - 1 or line[0] == "#" or not following:
        return False
    if LIST_MARKER.match(following) or following.startswith(("```", "~~~", "|")):
        return False
    if line[-1] == "," or line.endswith((" the", " a", " an", " of", " and", " in", " to", " by")):
        return True
    return following[0].islower() and line[-1] not in ".!?:" and following.split()[0][-1] != ":"


def _stops(text: str, start: int, end: int) -> Iterator[int]:
    marker = LIST_MARKER.match(text, start, end)
    for found in _END.finditer(text, marker.end() if marker else start, end):
        following = found[1]
        if following is None or not continues(text, found.start(), following):
            yield found.end()


def continues(text: str, mark: int, following: str) -> bool:
    """Whether a sentence goes on after the stop at `mark`, given the next character."""
    if following.islower():
        return True
    if text[mark] != ".":
        return False
    start = max(mark - 12, 0)
    return bool(
        _ABBREVIATION.search(text, start, mark)
        or _ORDINAL.search(text, start, mark)
        or _AFTER_ORDINAL.match(text, mark)
        or (following.isdigit() and _BEFORE_NUMBER.search(text, start, mark))
    )
