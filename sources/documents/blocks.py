"""The pieces that every markup is parsed into. Their text is tidy Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal


class Unparsable(Exception):
    """A document that its parser gave up on."""


@dataclass(frozen=True)
class Block:
    kind: Literal["heading", "paragraph", "item", "code", "table"]
    text: str
    level: int = 0  # of a heading


def heading(text: str, level: int) -> Block:
    return Block("heading", text, level)


def paragraph(text: str) -> Block:
    """Escapes what would read as a fence or a heading once it starts a line."""
    return Block("paragraph", re.sub(r"(?m)^(?=```|~~~|#{1,6} )", r"\\", text))


def code(content: str, language: str = "") -> Block:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", content))])
    content = content.strip("\n").rstrip()
    return Block("code", f"{fence}{language.strip('`')}\n{content}\n{fence}")


def table(rows: Sequence[Sequence[str]]) -> Block:
    width = max(map(len, rows))
    cells = [[cell.replace("|", r"\|") for cell in row] + [""] * (width - len(row)) for row in rows]
    lines = [cells[0], ["---"] * width, *cells[1:]]
    return Block("table", "\n".join(f"| {' | '.join(line)} |" for line in lines))


def to_markdown(blocks: Iterable[Block]) -> str:
    text, previous = [], ""
    for block in blocks:
        text.append("\n" if block.kind == previous == "item" else "\n\n")
        text.append(f"{'#' * min(block.level, 6)} {block.text}" if block.level else block.text)
        previous = block.kind
    return "".join(text[1:])
