"""CSV, TSV, Excel and Parquet files."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spansmith.sources.inputs import files
from spansmith.sources.inputs.files import BadFile
from spansmith.sources.inputs.records import BadRow, Record, column_name

HEADER_WITHIN = 30  # rows

# A row that holds these is the header, whatever stands above it.
_USUAL_COLUMNS = frozenset(
    ("id", "question", "query", "context", "answer", "text", "title", "output", "response", "patch")
)

Cells = tuple[int, list[str] | BadRow]


def read_csv(path: Path, encoding: str, expected: Collection[str]) -> Iterator[Record]:
    csv.field_size_limit(files.MAX_ROW_CHARS)
    with files.open_text(path, encoding) as file:
        lines = iter(lambda: file.readline(files.MAX_ROW_CHARS + 1), "")
        top = list(islice(lines, HEADER_WITHIN))
        if not top:
            return
        # The header is found line by line: a title above it may hold a stray quote.
        candidates = [
            (number, delimiter, next(csv.reader([line[:100_000]], delimiter=delimiter), []))
            for number, line in enumerate(top)
            for delimiter in ",\t;|"
        ]
        above, delimiter, _ = max(candidates, key=lambda found: _header_rank(found[2], expected))
        padded = bool(re.search(r"[,;|] ", top[above]))
        yield from _under_header(_split(chain(top[above:], lines), above + 1, delimiter, padded))


def _header_rank(cells: Sequence[str], expected: Collection[str]) -> tuple[int, int]:
    """Known names count first; where there are none, the number of cells that look like names."""
    names = {column_name(cell.strip(' "')) for cell in cells if len(cell) <= 60}
    known = sum(name in _USUAL_COLUMNS or name in expected for name in names)
    if known:
        return known, len(names - {""})
    return 0, min(2, sum(name.isidentifier() for name in names))


def _split(lines: Iterator[str], number: int, delimiter: str, padded: bool) -> Iterator[Cells]:
    """Rows from line `number` on. One stray quote must not swallow the rows below it."""
    taken: list[str] = []
    again: deque[str] = deque()

    def next_line() -> str:
        taken.append(again.popleft() if again else next(lines, ""))
        return taken[-1]

    width, astray = 0, False
    while True:
        taken.clear()
        source = iter(next_line, "")
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=padded, strict=True)
        cells: list[str] | BadRow
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise BadFile(f"line {number} is over the limit: {error}") from error
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            # Many TSV writers never quote, so there a quote is just text.
            cells = taken[0].rstrip("\n").split("\t")
            astray = delimiter != "\t" or len(cells) != width
            if astray:
                cells = BadRow("a quote is not closed, or one inside a cell is not doubled")
        else:
            width = width or len(cells)
            astray = astray and len(cells) != width
            if astray and cells:
                cells = BadRow("seems to continue a row above whose quotes are wrong")
        yield number, cells
        number += len(taken)


def _under_header(rows: Iterator[Cells]) -> Iterator[Record]:
    number, header = next(rows)
    if isinstance(header, BadRow):
        raise BadFile(f"the header, line {number}: {header.cause}")
    if not all(map(files.is_text, header)):
        raise BadFile(f"line {number} is {files.NOT_TEXT}")
    names = [column_name(cell) for cell in header]
    while names and not names[-1]:
        names.pop()
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise BadFile(f"the header, line {number}, has two columns named {twice!r}; rename one")
    for number, cells in rows:
        if isinstance(cells, BadRow):
            yield number, cells
        elif cells != header and any(cell.strip() for cell in cells):
            yield number, _named(cells, names, len(header))


def _named(cells: list[str], names: list[str], width: int) -> dict[str, Any] | BadRow:
    if not all(map(files.is_text, cells)):
        return BadRow(files.NOT_TEXT)
    if any(cell.strip() for cell in cells[width:]):
        return BadRow(f"{len(cells)} cells under {width} columns; quote text that holds separators")
    cells = cells + [""] * (len(names) - len(cells))
    return {name: cell for name, cell in zip(names, cells, strict=False) if name}


def read_excel(path: Path, expected: Collection[str]) -> Iterator[Record]:
    """Every visible sheet whose header has a known column; the first sheet where none has."""
    import openpyxl

    with files.open_bytes(path) as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            tables = [
                (sheet.title, *_from_header(sheet.iter_rows(values_only=True), expected))
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            ]
            known = [table for table in tables if table[1]]
            for title, _, rows in known or tables[:1]:
                yield from ((f"{title}!{number}", row) for number, row in _under_header(rows))
        except BadFile:
            raise
        except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
            raise BadFile(f"not a readable Excel workbook: {error}") from error


def _from_header(
    sheet: Iterable[Sequence[Any]], expected: Collection[str]
) -> tuple[bool, Iterator[Cells]]:
    rows = ([_cell_text(value) for value in row] for row in sheet)
    top = list(islice(rows, HEADER_WITHIN)) or [[]]
    above = max(range(len(top)), key=lambda number: _header_rank(top[number], expected))
    known, _ = _header_rank(top[above], expected)
    return known > 0, enumerate(chain(top[above:], rows), above + 1)


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value).replace("_x000D_", "").replace("\r\n", "\n")


def read_parquet(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    with files.open_bytes(path) as file:
        try:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(batch_size=256)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
        except pyarrow.ArrowException as error:
            raise BadFile(f"not a readable Parquet file: {error}") from error
