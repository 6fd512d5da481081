"""Reading rows as items: what a detector may see, without the labels or the gold answer."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import pyarrow.parquet as pq

from spansmith.evaluation.metrics.counts import spans_of
from spansmith.evaluation.metrics.predictions import Prediction
from spansmith.pipeline.build.columns import Row
from spansmith.pipeline.build.folder import data_files, scan_rows
from spansmith.pipeline.records import Modality, Span
from spansmith.pipeline.seeds import digest


@dataclass(frozen=True)
class Item:
    id: str
    question: str
    context: str
    answer: str
    modality: Modality = "prose"
    task_type: str = "qa"
    language: str = "en"
    code_language: str | None = None


Detector = Callable[[Item], Prediction]
Labelled = tuple[Item, tuple[Span, ...]]


def item_of(row: Row) -> Item:
    return Item(
        row["id"],
        row["question"] or "",
        row["context"],
        row["answer"],
        cast(Modality, row["context_modality"]),
        row["task_type"],
        row["language"],
        json.loads(row["metadata"]).get("code_language"),
    )


def row_ids(folder: Path, split: str) -> list[str]:
    return sorted(scan_rows(folder, split=split).select("id").collect()["id"])


def stream_rows(folder: Path, split: str) -> Iterator[Row]:
    for path in data_files(folder, split=split):
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=256):
                yield from batch.to_pylist()


def labelled_rows(
    folder: Path, split: str, limit: int | None = None, seed: int = 0
) -> Iterator[Labelled]:
    """A limit takes a seeded sample, since the first rows would all be of one source."""
    chosen = set(sorted(row_ids(folder, split), key=lambda row_id: digest(seed, row_id))[:limit])
    for row in stream_rows(folder, split):
        if row["id"] in chosen:
            yield item_of(row), spans_of(row["labels"])
