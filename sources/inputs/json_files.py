"""JSON and JSON Lines, told apart by their content: people mix up the suffixes."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spansmith.sources.inputs import files
from spansmith.sources.inputs.files import BadFile
from spansmith.sources.inputs.records import BadRow, Record

MAX_DEPTH = 100

_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_WRAPPERS = ("data", "rows", "items", "records", "examples")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_decoder = json.JSONDecoder(strict=False)


def read_json(path: Path, encoding: str) -> Iterator[Record]:
    if _is_one_value_a_line(path, encoding):
        return _read_lines(path, encoding)
    return _read_whole(files.read_text(path, encoding, files.MAX_JSON_CHARS))


def _is_one_value_a_line(path: Path, encoding: str) -> bool:
    with files.open_text(path, encoding) as file:
        head = file.read(65_536).lstrip()
    if files.suffix_of(path) in (".jsonl", ".ndjson"):
        return not re.match(r"\[|\{\s*\n", head)
    return bool(re.match(r"\{.*\}\s*\n\{", head))


def _read_lines(path: Path, encoding: str) -> Iterator[Record]:
    with files.open_text(path, encoding) as file:
        number = 0
        while line := file.readline(files.MAX_ROW_CHARS + 1):
            number += 1
            if len(line) > files.MAX_ROW_CHARS:
                yield number, BadRow(f"over the limit of {files.MAX_ROW_CHARS:,} characters a row")
                while line and not line.endswith("\n"):
                    line = file.readline(files.MAX_ROW_CHARS)
            elif line := line.strip().lstrip("\ufeff"):  # joined files keep their marks
                yield number, _parse_line(line)


def _parse_line(line: str) -> dict[str, Any] | BadRow:
    if not files.is_text(line):
        return BadRow(files.NOT_TEXT)
    try:
        return _as_row(_decoder.decode(line.removesuffix(",")), line)
    except json.JSONDecodeError as error:
        return BadRow(f"not valid JSON at column {error.colno}: {error.msg}")
    except (RecursionError, ValueError) as error:
        return BadRow(_past_limit(error))


def _read_whole(text: str) -> Iterator[Record]:
    """The values of the file one by one, and those inside an outer array, each with its line."""
    position, line, in_array = 0, 1, False
    while True:
        gap = _BETWEEN_VALUES.match(text, position)
        start = gap.end() if gap else position
        line += text.count("\n", position, start)
        if start == len(text):
            if in_array:
                raise BadFile(f"not valid JSON: cut off at line {line}, before the closing ]")
            return
        if text[start] == ("]" if in_array else "["):
            position, in_array = start + 1, not in_array
            continue
        value, position = _decode_at(text, start)
        row = _as_row({"messages": value} if _is_chat(value) else value, text[start:position])
        yield from [(line, row)] if in_array else _unwrap(row, line)
        line += text.count("\n", start, position)


def _decode_at(text: str, start: int) -> tuple[Any, int]:
    try:
        return _decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise BadFile(f"not valid JSON at {place}: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise BadFile(_past_limit(error)) from error


def _past_limit(error: Exception) -> str:
    return _TOO_DEEP if isinstance(error, RecursionError) else "holds a number that is too long"


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(v, dict) and "role" in v for v in value)


def _unwrap(row: dict[str, Any] | BadRow, line: int) -> Iterator[Record]:
    """A file such as {"version": 2, "data": [...]} stands for the rows in its list."""
    if isinstance(row, dict):
        for key, rows in row.items():
            wraps = key.lower() in _WRAPPERS or (len(row) == 1 and not _is_chat(rows))
            if wraps and isinstance(rows, list) and any(isinstance(item, dict) for item in rows):
                yield from ((f"{key}[{n}]", _as_row(item)) for n, item in enumerate(rows))
                return
    yield line, row


def _as_row(value: Any, source: str = "") -> dict[str, Any] | BadRow:
    if not isinstance(value, dict):
        return BadRow(f"a row must be a JSON object, not {type(value).__name__}")
    if _is_too_deep(value):
        return BadRow(_TOO_DEEP)
    if "\\" in source and _SURROGATE_ESCAPE.search(source):
        # Half an emoji, left where a logger cut a string, cannot be stored. It becomes one
        # replacement character, so that offsets hold.
        halves = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
        return dict(json.loads(halves.decode("utf-16", "replace")))
    return value


def _is_too_deep(value: dict[str, Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True
