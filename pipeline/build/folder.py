"""Reading a built dataset folder."""

import hashlib
import json
from pathlib import Path
from typing import Any

import polars as pl

from spansmith.pipeline.build.columns import REJECTION
from spansmith.pipeline.errors import ConfigError, SpansmithError
from spansmith.pipeline.records import SPLITS

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise SpansmithError(
            f"{folder} is not a built dataset: it has no {MANIFEST}. Run `spansmith build` first."
        )
    try:
        manifest: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        version = int(manifest["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise SpansmithError(f"{path} is damaged ({error!r}). Delete it and build again.") from None
    if version > FORMAT_VERSION:
        raise SpansmithError(
            f"{folder} has format version {version}. Upgrade spansmith to read it."
        )
    return manifest


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def data_files(folder: Path, source: str = "*", split: str = "all") -> list[Path]:
    if split not in (*SPLITS, "all"):
        raise ConfigError(f"There is no split {split!r}. Use {', '.join(SPLITS)} or all.")
    return sorted(folder.glob(f"data/{source}/{'*' if split == 'all' else split}-*.parquet"))


def scan_rows(folder: Path, source: str = "*", split: str = "all") -> pl.LazyFrame:
    read_manifest(folder)
    files = data_files(folder, source, split)
    if not files:
        raise SpansmithError(f"{folder} has no {split} rows. Pick another split, or `all`.")
    return pl.scan_parquet(files, glob=False)


def scan_rejections(folder: Path) -> pl.LazyFrame:
    """Every rejection, with its source's name in `dataset`."""
    frames = [
        pl.scan_parquet(path, glob=False).with_columns(dataset=pl.lit(path.stem))
        for path in sorted(folder.glob("rejections/*.parquet"))
    ]
    empty = pl.LazyFrame(schema=dict.fromkeys([*REJECTION.names, "dataset"], pl.String))
    return pl.concat([empty, *frames])
