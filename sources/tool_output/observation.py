"""What every log format is read into."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Observation:
    """One call of a tool, and what came back."""

    command: str  # a shell line, or a tool's name and arguments; empty where the log has none
    output: str
    tool: str = ""
    in_shell: bool = True
    exit_code: int | None = None
    query: str = ""  # what was wanted of the output, where the input says
    relevant: tuple[int, ...] | None = None  # the output's lines that answer it, from 0
