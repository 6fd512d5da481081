"""What really differs between two drafts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rapidfuzz.distance import Postfix, Prefix

from spansmith.pipeline.labels import prose
from spansmith.pipeline.labels.align import Hunk, align
from spansmith.pipeline.labels.cuts import is_omission
from spansmith.pipeline.labels.draft import Draft
from spansmith.pipeline.labels.indentation import moved_statements
from spansmith.pipeline.labels.same_values import join_same_values
from spansmith.pipeline.labels.spans import Range, cut_mark, merge_marks, with_markup
from spansmith.pipeline.labels.trees import is_local_rename, same_tree
from spansmith.pipeline.labels.units import Unit, Window, read_window
from spansmith.pipeline.records import Gold
from spansmith.pipeline.text.fences import FENCE_LINE

_PROSE_MARGIN, _CODE_MARGIN = 32, 400  # unchanged characters that are read on each side
_SPARE = frozenset("(),;")


@dataclass(frozen=True)
class Change:
    """Ranges are in the new draft."""

    window: Range  # the part that was compared
    spans: tuple[Range, ...] = ()
    reworded: tuple[Range, ...] = ()  # the tokens that are new, or stand beside a cut
    added: tuple[tuple[Unit, ...], ...] = ()  # each run of new units
    swaps: frozenset[tuple[str, str]] = frozenset()  # names in code, and those in their place
    omits: bool = False


def compare(before: Draft, after: Draft, gold: Gold, edited: Range | None = None) -> Change:
    """`edited` is where the replacement stands in the new draft, if there is just one."""
    start, tail = _common_ends(before, after)
    window = (start, len(after.text) - tail)
    if len(before.blocks) != len(after.blocks) and _unfenced(before) == _unfenced(after):
        return Change(window)
    old = read_window(before, start, len(before.text) - tail)
    new = read_window(after, *window)
    old, new, hunks = _aligned(old, new, gold, edited)
    pairs = list(_pairs(old, new, hunks))
    swaps = frozenset((was.text, now.text) for was, now in _swaps(old, new, hunks))

    reworded, added, omits = [], [], False
    for hunk in _meaningful(old, new, hunks):
        units = new.units[hunk.new.start : hunk.new.stop]
        if not all(prose.is_soft(unit, after.text) for unit in units):
            reworded.append(with_markup(after.text, units[0].start, units[-1].end))
            added.append(tuple(units))
        elif is_omission(old, hunk.old, gold.language):
            omits = True
        elif mark := cut_mark(old, new, hunk):
            reworded.append(mark)
        else:
            omits = True
    altered = list(_altered(old, new, pairs))
    added += [(unit,) for unit in altered if unit.is_word]
    marks = [*reworded, *((unit.start, unit.end) for unit in altered), *_moved(old, new, pairs)]
    return Change(window, merge_marks(after, marks), tuple(reworded), tuple(added), swaps, omits)


def _common_ends(before: Draft, after: Draft) -> Range:
    """How much of the start and of the end needs no reading."""
    old, new = before.text, after.text
    head, tail = Prefix.similarity(old, new), Postfix.similarity(old, new)
    shorter = min(len(old), len(new))
    # Where the two overlap, the change could stand anywhere in between.
    start, end = min(head, shorter - tail), len(new) - min(tail, shorter - head)
    first, last = after.line_around(start, end)
    margin = _CODE_MARGIN if after.code_at(start) or before.code_at(start) else _PROSE_MARGIN
    if start - margin > first:
        floor = max(start - 4 * margin, first)
        first = max(new.rfind(" ", floor, start - margin), floor)
    if end + margin < last:
        space = new.find(" ", end + margin, min(end + 4 * margin, last))
        last = space if space >= 0 else min(end + 4 * margin, last)
    return first, len(new) - last


def _unfenced(draft: Draft) -> list[str]:
    return FENCE_LINE.sub("", draft.text).split()


def _aligned(
    old: Window, new: Window, gold: Gold, edited: Range | None
) -> tuple[Window, Window, list[Hunk]]:
    """The windows, with one key for whatever was only respelled, and their differences."""
    if any(unit.kind in ("prose", "verbatim") for unit in new.units):
        old, new = join_same_values(old, new, gold)
        old, new = prose.without_joiners(old, new) or (old, new)
    hunks = align(old, new, edited)
    renamed = _renamed_locals(old, new, hunks, gold)
    if renamed:
        units = [replace(u, text=renamed[u.start].text, key=renamed[u.start].key)
                 if u.start in renamed else u for u in old.units]  # fmt: skip
        old = replace(old, units=units)
        hunks = align(old, new, edited)
    return old, new, [] if _only_spare_marks(old, new, hunks) else hunks


def _swaps(old: Window, new: Window, hunks: list[Hunk]) -> Iterator[tuple[Unit, Unit]]:
    """Names that stand in each other's place, counting from either end of a hunk."""
    places = [
        (old.units[a], new.units[b])
        for hunk in hunks
        for step in (1, -1)
        for a, b in zip(hunk.old[::step], hunk.new[::step], strict=False)
    ]
    for was, now in (*places, *_pairs(old, new, hunks)):
        is_name = was.text != now.text and was.text.isidentifier() and now.text.isidentifier()
        if is_name and was.kind == now.kind == "code":
            yield was, now


def _renamed_locals(old: Window, new: Window, hunks: list[Hunk], gold: Gold) -> dict[int, Unit]:
    """By the start of an old unit, the unit that is the same variable under its new name."""
    renamed = {}
    for was, now in dict.fromkeys((a.start, b.start) for a, b in _swaps(old, new, hunks)):
        a, b = (next(u for u in w.units if u.start == at) for w, at in ((old, was), (new, now)))
        before, after = old.draft.code_at(was), new.draft.code_at(now)
        if not before or not after or old.draft.text[was - 1 : was] == ".":
            continue
        is_asked_for = re.search(rf"`{re.escape(a.text)}[`=]", gold.question)
        if not is_asked_for and is_local_rename(before, a, after, b):
            renamed[was] = b
    return renamed


def _only_spare_marks(old: Window, new: Window, hunks: list[Hunk]) -> bool:
    units = [w.units[i] for hunk in hunks for w, run in zip((old, new), hunk, strict=True) for i in run]
    if not units or not all(unit.kind == "code" and unit.key in _SPARE for unit in units):
        return False
    before, after = (w.draft.code_at(w.units[0].start) if w.units else None for w in (old, new))
    return bool(before and after and same_tree(before, after))


def _pairs(old: Window, new: Window, hunks: list[Hunk]) -> Iterator[tuple[Unit, Unit]]:
    a = b = 0
    for hunk in hunks:
        yield from zip(old.units[a : hunk.old.start], new.units[b : hunk.new.start], strict=True)
        a, b = hunk.old.stop, hunk.new.stop
    yield from zip(old.units[a:], new.units[b:], strict=True)


def _meaningful(old: Window, new: Window, hunks: list[Hunk]) -> list[Hunk]:
    """Without those that only respell, and without sentences that only change places."""
    hunks = [hunk for hunk in hunks if not _is_respelling(old, new, hunk)]
    cut = {_whole_sentences(old, hunk.old) for hunk in hunks if not hunk.new}
    put = {_whole_sentences(new, hunk.new) for hunk in hunks if not hunk.old}
    moved = (cut & put) - {()}
    return [
        hunk
        for hunk in hunks
        if not moved & {_whole_sentences(old, hunk.old), _whole_sentences(new, hunk.new)}
    ]


def _whole_sentences(window: Window, run: range) -> tuple[str, ...]:
    if not run or window.units[run.start].kind != "prose":
        return ()
    is_whole = window.breaks[run.start] and window.breaks[run.stop]
    return tuple(window.keys[run.start : run.stop]) if is_whole else ()


def _is_respelling(old: Window, new: Window, hunk: Hunk) -> bool:
    was = [old.units[i] for i in hunk.old if not prose.is_soft(old.units[i], old.draft.text)]
    now = [new.units[i] for i in hunk.new if not prose.is_soft(new.units[i], new.draft.text)]
    if not now and all(prose.in_link_target(unit, old.draft.text) for unit in was):
        return True
    if not was:
        return _is_trailing_comma(new, hunk.new)
    if not now:
        return _is_trailing_comma(old, hunk.old)
    if all(unit.kind != "prose" for unit in (*was, *now)):
        # Spacing can make `<-` of `< -`, but between words it is meant.
        same_words = sum(u.is_word for u in was) == sum(u.is_word for u in now)
        is_code = all(unit.kind != "string" for unit in (*was, *now))
        return is_code and same_words and _glued(was, "text") == _glued(now, "text")
    if _glued(was, "key").replace("percent", "%") != _glued(now, "key").replace("percent", "%"):
        return False
    if sum(u.key[0].isdigit() for u in was) > 1 or sum(u.key[0].isdigit() for u in now) > 1:
        return False
    return not prose.differ_in_case(_glued(was, "text"), _glued(now, "text")) or not (
        prose.case_matters(was[-1], old.draft.text) or prose.case_matters(now[-1], new.draft.text)
    )


def _glued(units: list[Unit], field: str) -> str:
    words = [getattr(unit, field) for unit in units]
    return "".join(word.strip("_") for word in words) if units[0].kind == "prose" else "".join(words)


def _is_trailing_comma(window: Window, run: range) -> bool:
    """One that a formatter leaves when it puts each item on a line."""
    if len(run) != 1 or window.keys[run.start] != "," or window.units[run.start].kind != "code":
        return False
    return window.keys[run.stop : run.stop + 1] in ([")"], ["]"], ["}"]) and window.breaks[run.stop]


def _altered(old: Window, new: Window, pairs: list[tuple[Unit, Unit]]) -> Iterator[Unit]:
    """Units whose keys agree, though their letter case or the spacing in a string does not."""
    before, after = old.draft.text, new.draft.text
    last_old = last_new = 0
    for was, now in pairs:
        if was.text != now.text and _is_recased(old.draft, was, new.draft, now):
            yield now
        elif was.kind == now.kind == "string":
            gaps = before[last_old : was.start], after[last_new : now.start]
            gaps = gaps[0].replace("\\", ""), gaps[1].replace("\\", "")
            if gaps[0] != gaps[1] and not "".join(gaps).strip():
                yield now
        last_old, last_new = was.end, now.end


def _is_recased(before: Draft, was: Unit, after: Draft, now: Unit) -> bool:
    if prose.differ_in_letters(was.text, now.text):
        return True
    if not prose.differ_in_case(was.text, now.text):
        return False
    if now.kind == "code":
        block = after.code_at(now.start)
        return now.text.isidentifier() and not (block and block.source.language == "sql")
    return prose.case_matters(was, before.text) or prose.case_matters(now, after.text)


def _moved(old: Window, new: Window, pairs: list[tuple[Unit, Unit]]) -> list[Range]:
    moved: list[Range] = []
    for before, after in zip(old.draft.blocks, new.draft.blocks, strict=False):
        if after.source.language == "python" and before.source != after.source:
            inside = [pair for pair in pairs if after.start <= pair[1].start < after.end]
            if inside:
                moved += moved_statements(before, after, inside, new.start)
    return moved
