"""Finding input files and opening them as text."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import IO, TextIO, cast

from spansmith.pipeline.errors import ConfigError, SpansmithError

MAX_ROW_CHARS = 64_000_000  # a line, a table cell or a text file
MAX_JSON_CHARS = 512_000_000  # a JSON file that is not one object a line

# What a damaged, cut-off or forbidden file raises while it is read.
READ_ERRORS = (OSError, EOFError, zlib.error, UnicodeError)

NOT_TEXT = "not valid text; save it as UTF-8, or set the source's `encoding` (such as cp1252)"

_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "__MACOSX", "site-packages"}
_BYTE_ORDER_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((codecs.BOM_UTF8,), "utf-8-sig"),
)


class BadFile(SpansmithError):
    """A file cannot be read, or no further. The message gives the cause without the file's name."""


def suffix_of(path: Path) -> str:
    """The lower-cased suffix, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def walk(folder: Path) -> Iterator[Path]:
    """Every file below, in a fixed order, but for hidden ones, packages and built datasets."""
    for parent, folders, names in os.walk(folder):
        wanted = (name for name in folders if _is_wanted(name))
        folders[:] = sorted(name for name in wanted if not _is_output(Path(parent, name)))
        files = (Path(parent, name) for name in sorted(names) if _is_wanted(name))
        yield from (file for file in files if file.is_file())


def _is_wanted(name: str) -> bool:
    return not name.startswith((".", "~$")) and name not in _SKIPPED_FOLDERS


def _is_output(folder: Path) -> bool:
    """A build inside its own input would read its hallucinated answers back as correct ones."""
    marks = ([".cache/spansmith"], ["manifest.json", "data", "rejections"])
    return any(all(os.path.exists(folder / name) for name in mark) for mark in marks)  # noqa: PTH110


def is_one_file(path: Path | None) -> bool:
    # Path's own tests raise on a pattern that is too long to be a name.
    return path is not None and os.path.isfile(path)  # noqa: PTH113


def find_files(path: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """The files that a file, folder or glob stands for, by their names relative to it."""
    if is_one_file(path):
        root, found = path.parent, [path]
    elif os.path.isdir(path):  # noqa: PTH112
        root, found = path, list(walk(path))
    else:
        root = next(parent for parent in path.parents if os.path.isdir(parent))  # noqa: PTH112
        found = _glob(root, path.relative_to(root))
        if not found:
            raise ConfigError(f"Nothing at {path}. Check `path`: it is relative to the config.")
    files = {f.relative_to(root).as_posix(): f for f in found if suffix_of(f) in suffixes}
    if not files:
        raise ConfigError(
            f"{path} has no file that this source reads. "
            f"It takes {', '.join(sorted(suffixes))}, gzipped or not."
        )
    return files


def _glob(root: Path, pattern: Path) -> list[Path]:
    try:
        matches = sorted({match for one in _choices(str(pattern)) for match in root.glob(one)})
    except ValueError as error:
        raise ConfigError(f"`path` is not a valid glob: {error}.") from error
    found: list[Path] = []
    is_output = cache(_is_output)
    for match in matches:
        inner = match.relative_to(root)
        if any(is_output(root / place) for place in (inner, *inner.parents) if place.name):
            continue
        if all(_is_wanted(part) or part in str(pattern) for part in inner.parts):
            found += walk(match) if match.is_dir() else [match]
    return found


def _choices(pattern: str) -> list[str]:
    """`{README.md,docs/*.md}` is two patterns, as in a shell."""
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [one for choice in braces[1].split(",") for one in _choices(before + choice + after)]


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if zipped else path.open("rb")


def open_text(path: Path, encoding: str = "utf-8") -> TextIO:
    """Line ends become LF. Bad bytes are kept for `is_text` to find: they cost only their row."""
    with open_bytes(path) as file:
        head = file.read(4)
    encoding = next((name for marks, name in _BYTE_ORDER_MARKS if head.startswith(marks)), encoding)
    if encoding == "utf-8" and b"\0" in head:
        raise BadFile(NOT_TEXT.replace("cp1252", "utf-16-le"))
    return io.TextIOWrapper(open_bytes(path), encoding=encoding, errors="surrogateescape")


def is_text(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def read_text(path: Path, encoding: str = "utf-8", limit: int = MAX_ROW_CHARS) -> str:
    """A whole file, gzipped or not, with LF line ends. Raises `BadFile`."""
    try:
        with open_text(path, encoding) as file:
            text = file.read(limit + 1)
    except READ_ERRORS as error:
        raise BadFile(cause_of(error)) from error
    if len(text) > limit:
        raise BadFile(f"over the limit of {limit:,} characters; split it into smaller files")
    if not is_text(text):
        line = next(n for n, line in enumerate(text.split("\n"), 1) if not is_text(line))
        raise BadFile(f"line {line} is {NOT_TEXT}")
    return text


def cause_of(error: Exception) -> str:
    """An error's message, without the absolute path that an OSError adds."""
    return f"cannot be read: {getattr(error, 'strerror', None) or error}"
