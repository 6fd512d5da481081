"""Table rows as sentences."""

import re
from dataclasses import dataclass

from spansmith.pipeline.write.extract.statements import is_tidy, plain

_LONGEST_CELL = 160
_NUMERIC = re.compile(r"[-+−~≈$€£]?\d[\d.,]*\s*\S{0,6}")


@dataclass(frozen=True)
class Row:
    label: str
    cells: dict[str, str]  # by header

    def sentence(self, language: str, headers: list[str] | None = None) -> str:
        pairs = [(header, self.cells[header]) for header in headers or self.cells]
        if language != "en":
            return f"{self.label}: {'; '.join(f'{header} – {cell}' for header, cell in pairs)}."
        facts = [f"{header} is {_quoted(cell)}" for header, cell in pairs]
        return f"For {self.label}, {listed(facts)}."

    def numeric_headers(self) -> list[str]:
        return [header for header, cell in self.cells.items() if _NUMERIC.fullmatch(cell)]


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _quoted(cell: str) -> str:
    is_phrase = cell.count(" ") > 2 and not cell[0].isdigit() and '"' not in cell
    return f'"{cell}"' if is_phrase else cell


def readable_rows(table: list[list[str]]) -> list[Row]:
    """The rows whose values can be named without doubt by one label and one header each."""
    headers, *body = [[plain(cell).removesuffix(".") for cell in row] for row in table]
    if header_rows(table) > 1:
        return []
    labels = [row[0] for row in body]
    rows = []
    for label, *cells in body:
        values = {
            header: cell
            for header, cell in zip(headers[1:], cells, strict=True)
            if headers.count(header) == 1
            and _is_value(header)
            and _is_value(cell)
            and cell != label
        }
        if values and _is_value(label) and labels.count(label) == 1:
            named = label if any(map(str.isalpha, label)) else f"{headers[0]} {label}".strip()
            rows.append(Row(named, values))
    return rows


def header_rows(table: list[list[str]]) -> int:
    """Two, where the second row has no label, or has words above columns of numbers."""
    if len(table) < 3:
        return 1
    second, last = (
        [bool(_NUMERIC.match(plain(c))) for c in row[1:]] for row in (table[1], table[-1])
    )
    return 2 if not table[1][0] or (all(last) and not any(second) and any(table[1][1:])) else 1


def quoted_table(rows: list[list[str]]) -> str:
    cells = [[plain(cell).replace("|", r"\|") for cell in row] for row in rows]
    lines = [cells[0], ["---"] * len(cells[0]), *cells[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _is_value(cell: str) -> bool:
    return any(map(str.isalnum, cell)) and len(cell) <= _LONGEST_CELL and is_tidy(cell)
