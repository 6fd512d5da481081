"""Exports, written a row at a time."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, TextIO

import pyarrow.parquet as pq

from spansmith.evaluation.export import label_studio
from spansmith.pipeline.build.columns import Row
from spansmith.pipeline.build.folder import data_files, describe
from spansmith.pipeline.errors import ConfigError
from spansmith.pipeline.records import Rejection
from spansmith.pipeline.verdicts import Verdicts, unreviewed

log = logging.getLogger(__name__)

Format = Literal["jsonl", "lettucedetect", "label-studio"]


def export(
    folder: Path,
    output: Path,
    form: Format,
    verdicts: Verdicts,
    split: str = "all",
    source: str = "",
) -> int:
    """Write the rows with every verdict applied, built in yet or not. Returns how many."""
    describe(folder)
    files = data_files(folder, source or "*", split)
    if not files:
        raise ConfigError(f"{folder} has no such rows. Check --split and --source.")
    rows = _reviewed(files, verdicts)
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("w", encoding="utf-8", newline="\n") as file:
        count = _WRITERS[form](rows, file)
    if form == "label-studio":
        interface = output.with_name(f"{output.stem}.config.xml")
        interface.write_text(label_studio.interface(), encoding="utf-8")
        log.info("Paste %s into the project's labeling interface.", interface)
    return count


def _reviewed(files: Iterable[Path], verdicts: Verdicts) -> Iterator[Row]:
    # A folder that was copied without its verdicts keeps those that were built in.
    has_verdicts = verdicts.path.exists()
    differing = 0
    for path in files:
        with pq.ParquetFile(path) as file:
            for row in (row for batch in file.iter_batches(256) for row in batch.to_pylist()):
                reviewed = verdicts.apply(unreviewed(row)) if has_verdicts else row
                differing += reviewed != row
                if not isinstance(reviewed, Rejection):
                    yield reviewed
    if differing:
        log.info("Applied verdicts to %d rows that the folder gets at its next build.", differing)


def _write_lines(rows: Iterable[Row], file: TextIO) -> int:
    count = 0
    for row in rows:
        file.write(json.dumps(row, ensure_ascii=False) + "\n")
        count += 1
    return count


def _write_array(items: Iterable[Row], file: TextIO) -> int:
    """In ASCII, since LettuceDetect reads its file in the platform's own encoding."""
    count = 0
    file.write("[")
    for item in items:
        file.write((",\n" if count else "\n") + json.dumps(item))
        count += 1
    file.write("\n]\n")
    return count


def _lettucedetect_sample(row: Row) -> Row:
    """It calls validation `dev` and Chinese `cn`, and keeps no id outside its metadata."""
    ours = {name: row[name] for name in ("id", "group")}
    return {name: value for name, value in row.items() if name not in (*ours, "gold_answer")} | {
        "split": "dev" if row["split"] == "validation" else row["split"],
        "language": "cn" if row["language"] == "zh" else row["language"],
        "metadata": json.loads(row["metadata"]) | ours,
    }


_WRITERS: dict[Format, Callable[[Iterable[Row], TextIO], int]] = {
    "jsonl": _write_lines,
    "lettucedetect": lambda rows, file: _write_array(map(_lettucedetect_sample, rows), file),
    "label-studio": lambda rows, file: _write_array(map(label_studio.task, rows), file),
}
