"""What a built-in filter judges."""

from dataclasses import dataclass

from spansmith.pipeline.labels.change import Change
from spansmith.pipeline.labels.draft import Draft
from spansmith.pipeline.records import Applied, Edit, Gold


@dataclass(frozen=True)
class Candidate:
    """One edit, on top of those already kept."""

    gold: Gold
    edit: Edit
    before: Draft
    after: Draft
    change: Change  # from `before` to `after`
    result: Applied  # with this edit kept
    undoes: Edit | None = None  # an earlier edit that this one empties of meaning

    def labelled(self) -> list[str]:
        return [self.after.text[start:end] for start, end in self.change.spans]
