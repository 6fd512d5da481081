"""Proof that an invented name is absent from the real class, module or signature."""

from dataclasses import dataclass
from typing import Literal

from spansmith.pipeline.records import Edit, Gold


@dataclass(frozen=True)
class Proof:
    status: Literal["absent", "exists", "unknown"]
    detail: str


def prove_fabrication(gold: Gold, edit: Edit) -> Proof:
    return Proof("unknown", "the repository is not known")
