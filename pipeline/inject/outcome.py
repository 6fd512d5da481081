"""Applying an injector's edits, and the record of how that went."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from difflib import SequenceMatcher
from typing import Any

from spansmith.filters.fabrication import prove_fabrication
from spansmith.pipeline.inject.mix import Target
from spansmith.pipeline.labels.apply import Filter, apply_edits
from spansmith.pipeline.records import Applied, Attempt, Edit, Example, Gold, Rejected, Rejection
from spansmith.pipeline.settings import Settings

Confirm = Callable[[Applied], tuple[Applied, dict[str, Any]]]


@dataclass
class Trial:
    """The tries made for one item."""

    gold: Gold
    settings: Settings
    filters: Sequence[Filter]
    confirm: Confirm | None
    edits_by: str
    attempts: list[Attempt] = field(default_factory=list)
    tries: int = 0
    failed_at: str = "inject"

    def run(self, edits: Sequence[Edit], target: Target) -> Example | None:
        applied = apply_edits(
            self.gold,
            edits,
            self.settings.limits,
            self.filters,
            allow_restored=self.confirm is not None,
        )
        self._note(applied, edits, "inject")
        return self.finish(applied, target) if applied.ok else None

    def finish(self, applied: Applied, target: Target) -> Example | None:
        """The example, unless verification leaves nothing of it."""
        verification: dict[str, Any] = {}
        if self.confirm:
            proposed = applied.edits
            applied, verification = self.confirm(applied)
            self._note(applied, proposed, "verify")
            if not applied.ok:
                return None
        metadata = {
            "edits_by": self.edits_by,
            "target": str(target),
            "edits": [asdict(edit) for edit in applied.edits],
            "dropped": [_as_json(attempt) for attempt in self.attempts],
            "tries": self.tries,
        }
        if self.gold.modality == "code":
            metadata |= _code_metadata(self.gold, applied)
        return Example(self.gold, applied.answer, applied.spans, metadata | verification)

    def drop(self, edit: Edit | None, rejection: Rejection, stage: str = "inject") -> None:
        self.attempts.append(Attempt(edit, rejection))
        self.failed_at = stage

    def rejected(self) -> Rejected:
        last = self.attempts[-1].rejection if self.attempts else NO_SITE
        return Rejected(self.gold.id, self.failed_at, last.reason, last.detail, (*self.attempts,))

    def _note(self, applied: Applied, edits: Sequence[Edit], stage: str) -> None:
        for index, rejection in applied.dropped:
            self.drop(None if index is None else edits[index], rejection, stage)


NO_SITE = Rejection("no_site", "the answer has no place for an edit of the types in the mix")


def _as_json(attempt: Attempt) -> dict[str, Any]:
    return {"edit": asdict(attempt.edit) if attempt.edit else None, **asdict(attempt.rejection)}


def _code_metadata(gold: Gold, applied: Applied) -> dict[str, Any]:
    proofs = [
        asdict(prove_fabrication(gold, edit)) if edit.category == "fabricated_reference" else None
        for edit in applied.edits
    ]
    if gold.code is None:
        return {"proof": proofs}
    return {"proof": proofs, "on_changed_lines": _on_changed_lines(gold, applied)}


def _on_changed_lines(gold: Gold, applied: Applied) -> list[bool]:
    """For each span, whether it replaces a line that the patch changed, or is added next to one."""
    changed = gold.code.changed if gold.code else ()
    changed_lines = {
        line
        for start, end in changed
        for line in range(_line(gold.answer, start), _line(gold.answer, max(start, end - 1)) + 1)
    }
    matcher = SequenceMatcher(None, gold.answer.split("\n"), applied.answer.split("\n"), False)
    edited_lines = {
        line
        for tag, low, high, new_low, new_high in matcher.get_opcodes()
        if changed_lines.intersection((low - 1, low) if tag == "insert" else range(low, high))
        and tag != "equal"
        for line in range(new_low, new_high)
    }
    return [_line(applied.answer, span.start) in edited_lines for span in applied.spans]


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position)
