"""Which files of a commit may define a name.

A member of an object of unknown type can be defined anywhere, and parsing a whole repository for
each commit is far too slow. So each blob is skimmed once for candidate names, whose hashes are kept
by blob hash, in memory and on disk. Only the few candidate files are then parsed.
"""

import re
import sqlite3
import zlib
from array import array
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from spansmith.pipeline.code_facts import NameFilter
from spansmith.sources.code.paths import kind_of
from spansmith.sources.code.repository import LARGEST_SOURCE, Snapshot

FORMAT_VERSION = 1  # raise it when the patterns change
_MOST_IN_MEMORY = 100_000  # blobs
_LARGEST_FILTER = 2**19  # bits

# A top-level function is skipped whole, since the names in it are local.
_PYTHON = re.compile(
    rb"\n(?:def (\w++).*+(?:\n(?:[ \t)].*+)?+(?![^\n]))*+"
    rb"|[ \t]*+(?:(?:def|class|async def) ++(\w++)|(?:self|cls|obj)\.([\w., ]++)[:=])"
    rb"|(?: {1,4}+|\t)?+(\w[\w, ]*+(?:= \w++ (?==))?+)[:=](?!\n))"
)
_WORD = re.compile(rb"[\w$]+")


def skim(data: bytes, language: str) -> bytes:
    """The hashes of the names that a file may define. Outside Python, that is every word."""
    if language == "python":
        data = b" ".join(map(b"".join, _PYTHON.findall(b"\n" + data)))
    return array("I", map(zlib.crc32, sorted(set(_WORD.findall(data))))).tobytes()


class SkimCache:
    def __init__(self, folder: Path) -> None:
        self._path = folder / f"code-names-v{FORMAT_VERSION}.sqlite"
        self._known: dict[str, bytes] = {}

    def hashes(self, base: Snapshot, paths: list[str], language: str) -> list[bytes]:
        if len(self._known) > _MOST_IN_MEMORY:
            self._known.clear()
        blobs = [base.files[path] for path in paths]
        if new := [blob for blob in blobs if blob not in self._known]:
            self._load(new)
            fresh = {}
            for blob in new:
                if blob not in self._known and (data := base.repository.read(blob)) is not None:
                    fresh[blob] = skim(data, language) if len(data) <= LARGEST_SOURCE else b""
            self._known |= fresh
            self._store(fresh)
        return [self._known.get(blob, b"") for blob in blobs]

    # The file only saves time, so the work goes on if it is locked, damaged or cannot be written.

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return sqlite3.connect(self._path, timeout=2)

    def _load(self, blobs: list[str]) -> None:
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as database:
            for start in range(0, len(blobs), 500):
                wanted = blobs[start : start + 500]
                query = f"SELECT * FROM names WHERE blob IN ({','.join('?' * len(wanted))})"
                self._known.update(database.execute(query, wanted))

    def _store(self, fresh: dict[str, bytes]) -> None:
        if not fresh:
            return
        with suppress(sqlite3.Error, OSError), closing(self._connect()) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(
                "CREATE TABLE IF NOT EXISTS names (blob TEXT PRIMARY KEY, hashes BLOB)"
            )
            database.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", fresh.items())


class NameIndex:
    """The names in one commit's files of some languages, tests and documentation aside."""

    def __init__(self, base: Snapshot, languages: set[str], cache: SkimCache) -> None:
        self._paths: list[str] = []
        skimmed: list[bytes] = []
        for language in sorted(languages):
            paths = [path for path in base.files if kind_of(path) == language]
            self._paths += paths
            skimmed += cache.hashes(base, paths, language)
        self._hashes = np.frombuffer(b"".join(skimmed), np.uint32)
        self._ends = np.cumsum([len(hashes) // 4 for hashes in skimmed])

    def candidates(self, name: str) -> list[str]:
        places = np.flatnonzero(self._hashes == zlib.crc32(name.encode("utf-8", "replace")))
        return [self._paths[file] for file in self._ends.searchsorted(places, "right").tolist()]

    def name_filter(self) -> NameFilter:
        size = min(8 * len(self._hashes) + 4096, _LARGEST_FILTER)
        bits = np.zeros(size, bool)
        for factor in NameFilter.FACTORS:
            bits[(self._hashes * np.uint32(factor)).astype(np.int64) * size >> 32] = True
        return NameFilter(np.packbits(bits, bitorder="little").tobytes())
