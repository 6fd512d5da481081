"""Every reply that was paid for, in one SQLite file."""

import sqlite3
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from spansmith.pipeline.errors import SpansmithError
from spansmith.pipeline.llm.ask import Reply

FORMAT_VERSION = 1
FILE_NAME = "replies.sqlite"

_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS replies (
    key TEXT PRIMARY KEY, text TEXT NOT NULL, finish TEXT NOT NULL, max_tokens INTEGER,
    prompt_tokens INTEGER, completion_tokens INTEGER, cached_tokens INTEGER, context_window INTEGER
);
CREATE TABLE IF NOT EXISTS uses (task TEXT, key TEXT, PRIMARY KEY (task, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS quirks (model TEXT, quirk TEXT, PRIMARY KEY (model, quirk));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
# A whole reply is never replaced, so a dataset does not change under a second import or process.
_PUT = """
INSERT OR REPLACE INTO replies SELECT :key, :text, :finish, :max_tokens,
    :prompt_tokens, :completion_tokens, :cached_tokens, :context_window
WHERE NOT EXISTS (
    SELECT 1 FROM replies WHERE key = :key AND (
        finish IN ('stop', 'refused')
        OR finish = :finish AND context_window = :context_window AND CASE finish
            WHEN 'cut_off' THEN max_tokens >= :max_tokens ELSE max_tokens <= :max_tokens END
    )
)
"""


class ReplyStore:
    """Safe to share between threads. A write that has returned survives kill -9."""

    def __init__(self, cache: Path) -> None:
        cache.mkdir(parents=True, exist_ok=True)
        self.path = cache / FILE_NAME
        self._lock = threading.Lock()
        with self._guarded():
            self._db = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise SpansmithError(
                    f"{self.path} has format version {version}. Upgrade spansmith to read it."
                )
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            # Each checkpoint waits for the disk, and requests wait with it.
            self._db.execute("PRAGMA wal_autocheckpoint = 4000")
            if version < FORMAT_VERSION:
                self._db.executescript(_TABLES)

    def get(self, key: str) -> Reply | None:
        with self._guarded():
            row = self._db.execute("SELECT * FROM replies WHERE key = ?", (key,)).fetchone()
        return Reply(*row[1:]) if row else None

    def put(self, key: str, reply: Reply) -> bool:
        """Returns False where a reply at least as good was there first."""
        with self._guarded(), self._db:
            return self._db.execute(_PUT, {"key": key, **vars(reply)}).rowcount > 0

    def used_by(self, tasks: Collection[str]) -> dict[str, dict[str, Reply]]:
        """The replies that each task used last time. Only a hint: keys decide what answers."""
        query = "SELECT task, replies.* FROM uses JOIN replies USING (key) WHERE task IN ({})"
        with self._guarded():
            rows = self._db.execute(query.format(",".join("?" * len(tasks))), [*tasks]).fetchall()
        found: dict[str, dict[str, Reply]] = {}
        for task, key, *fields in rows:
            found.setdefault(task, {})[key] = Reply(*fields)
        return found

    def note_uses(self, uses: Mapping[str, Collection[str]]) -> None:
        pairs = [(task, key) for task, keys in uses.items() for key in keys]
        with self._guarded(), self._db:
            self._db.executemany("DELETE FROM uses WHERE task = ?", [(task,) for task in uses])
            self._db.executemany("INSERT INTO uses VALUES (?, ?)", pairs)

    def quirks(self, model: str) -> frozenset[str]:
        """What earlier batch results showed that the model's server refuses."""
        with self._guarded():
            rows = self._db.execute("SELECT quirk FROM quirks WHERE model = ?", (model,)).fetchall()
        return frozenset(quirk for (quirk,) in rows)

    def note_quirk(self, model: str, quirk: str) -> None:
        with self._guarded(), self._db:
            self._db.execute("INSERT OR IGNORE INTO quirks VALUES (?, ?)", (model, quirk))

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.OperationalError as error:
                raise SpansmithError(
                    f"Cannot use the reply store {self.path}: {error}. Check that its disk has "
                    "room and can be written, then run the same command: stored replies are kept."
                ) from None
            except sqlite3.DatabaseError as error:
                raise SpansmithError(
                    f"The reply store {self.path} is damaged ({error}). Rescue its replies with "
                    "the sqlite3 command `.recover`, or delete it to ask for them all again."
                ) from None
