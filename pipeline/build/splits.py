"""Which split each group belongs to."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field, model_validator

from spansmith.pipeline.records import SPLITS, Split
from spansmith.pipeline.section import Section, Share
from spansmith.pipeline.seeds import draws


def group_key(group: str) -> str:
    """Inputs spell one repository in several letter cases."""
    return group.lower()


class Pins(Section):
    train: tuple[str, ...] = ()
    validation: tuple[str, ...] = ()
    test: tuple[str, ...] = ()

    def by_group(self) -> dict[str, Split]:
        return {group_key(group): split for split in SPLITS for group in getattr(self, split)}

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        pinned = self.by_group()
        for split in SPLITS:
            for group in getattr(self, split):
                if pinned[group_key(group)] != split:
                    raise ValueError(f"{group} is pinned to two splits; keep one")
        return self


class SplitOptions(Section):
    validation: Share = 0.1
    """The share of groups drawn for validation."""
    test: Share = 0.1
    """The share of groups drawn for test. The rest are for training."""
    pins: Pins = Field(default_factory=Pins)
    """Groups that go to a split whatever the inputs say."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.validation + self.test > 1:
            raise ValueError("validation and test add up to more than 1")
        return self


def assign_splits(
    groups: Iterable[tuple[str, Split | None]], options: SplitOptions, seed: int
) -> dict[str, Split]:
    """By `group_key`: pins first, then the inputs' own splits (test wins), then a hash."""
    own: dict[str, Split | None] = {}
    for group, split in groups:
        key = group_key(group)
        own[key] = max(filter(None, (own.get(key), split)), key=SPLITS.index, default=None)
    pinned = options.pins.by_group()
    return {
        key: pinned.get(key) or split or _drawn(key, options, seed) for key, split in own.items()
    }


def _drawn(key: str, options: SplitOptions, seed: int) -> Split:
    draw = draws(seed, key, "split").random()
    if draw < options.test:
        return "test"
    return "validation" if draw < options.test + options.validation else "train"
