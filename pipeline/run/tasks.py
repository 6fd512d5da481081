"""What goes into the engine and what comes out."""

from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from spansmith.pipeline.section import Section

T = TypeVar("T")
R = TypeVar("R")


class RunOptions(Section):
    """How a run is carried out. Nothing here changes what it builds."""

    executor: Literal["local", "ray"] = "local"
    """Where the CPU work runs."""
    workers: int | None = None
    """Worker processes: one a core by default, and 0 for none."""
    batch: bool = False
    """Write pending requests as batch files instead of sending them."""


@dataclass(frozen=True)
class Task(Generic[T]):
    id: str
    payload: T
    roll: int = 0


@dataclass
class Usage:
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass(frozen=True)
class Done(Generic[R]):
    id: str
    result: R
    # By stage, over the replies that the result rests on, whether stored earlier or new.
    usage: dict[str, Usage] = field(default_factory=dict)
