"""Names that look real and occur nowhere in the item.

They are made mostly of the item's own vocabulary, so that no word marks them out.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from spansmith.pipeline.inject.rules.scene import Scene
from spansmith.pipeline.inject.words import alternatives, listed

PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_MAX_PARTS = 7
_MAX_NEIGHBOURS = 6


def parts_of(name: str) -> list[str]:
    return [part.lower() for part in PART.findall(name)]


def invent_identifiers(name: str, scene: Scene, may_pad: bool = False) -> Iterator[str]:
    """Variations on an identifier, in its own spelling style.

    `may_pad` allows a stock ending where the item offers nothing better.
    """
    parts = parts_of(name)
    if not name.isascii() or not 0 < len(parts) <= _MAX_PARTS or name.endswith("__"):
        return
    for variation in _variations(parts, scene, may_pad):
        invented = spelled_like(name, variation, scene)
        if len({part[:4] for part in variation}) == len(variation) and scene.is_absent(invented):
            yield invented


def _variations(parts: list[str], scene: Scene, may_pad: bool) -> Iterator[list[str]]:
    for strategy in scene.shuffled([_reworded, _grafted]):
        variations = list(strategy(parts, scene))
        scene.rng.shuffle(variations)
        yield from variations
    if may_pad and len(parts) < 3:
        for ending in scene.shuffled(listed("code", "names", "endings"))[:3]:
            yield [*parts, ending]


def _reworded(parts: list[str], scene: Scene) -> Iterator[list[str]]:
    synonyms = alternatives("code", "names", "synonyms")
    for index, part in enumerate(parts):
        for synonym in synonyms.get(part, ()):
            yield [*parts[:index], synonym, *parts[index + 1 :]]


def _grafted(parts: list[str], scene: Scene) -> Iterator[list[str]]:
    """With `active_device` in the item, `set_device` becomes `set_active_device`."""
    glue = listed("code", "names", "glue")
    for index, part in enumerate(parts):
        if len(part) < 3 or part in glue:
            continue
        holders = [name for name in scene.identifiers if part in name.lower()]
        for holder in scene.shuffled(holders)[:_MAX_NEIGHBOURS]:
            for left, right in pairwise(parts_of(holder)):
                if min(len(left), len(right)) < 3 or {left, right}.intersection(glue):
                    continue
                if right == part and not (index and _is_verb(left)) and not _is_verb(part):
                    yield [*parts[:index], left, *parts[index:]]
                elif left == part and right.isalpha():
                    yield [*parts[: index + 1], right, *parts[index + 1 :]]


def _is_verb(part: str) -> bool:
    return part in listed("code", "names", "verbs")


def spelled_like(name: str, parts: list[str], scene: Scene) -> str:
    core = name.strip("_")
    prefix = name[: name.index(core)]
    if core.isupper():
        return prefix + "_".join(parts).upper()
    spelling = {part.lower(): part for part in PART.findall(core)}
    if "_" in core or (core.islower() and _prefers_underscores(scene)):
        return prefix + "_".join(spelling.get(part, part) for part in parts)
    joined = "".join(
        part.upper() if spelling.get(part, "").isupper() else part.title() for part in parts
    )
    return prefix + (joined if core[0].isupper() else joined[0].lower() + joined[1:])


def _prefers_underscores(scene: Scene) -> bool:
    lowered = [name for name in scene.identifiers if name[0].islower()]
    return sum("_" in name for name in lowered) >= sum(not name.islower() for name in lowered)


def invent_surname(scene: Scene) -> str:
    """One of some thousands, so that none recurs often enough to be learnt."""
    while True:
        stem = scene.rng.choice(listed("names", "people", "surname_stems"))
        ending = scene.rng.choice(listed("names", "people", "surname_endings"))
        surname = stem + ending.removeprefix(stem[-1])
        if scene.is_absent(surname) or scene.rng.random() < 0.01:  # the filters have the last word
            return surname


def given_names_like(name: str) -> tuple[str, ...]:
    """The list that holds this given name, so that pronouns still agree; empty if none does."""
    lists = (listed("names", "people", key) for key in ("men", "women"))
    return next((names for names in lists if name in names), ())
