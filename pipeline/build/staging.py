"""Changing a dataset folder safely: one build at a time, and all of its files or none."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from spansmith.pipeline.build.folder import MANIFEST, is_built
from spansmith.pipeline.errors import ConfigError, SpansmithError

# What a build replaces. The manifest is last, so that it never describes files still to come.
OWNED = ("data", "rejections", "index", "README.md", "report.html", MANIFEST)


@contextmanager
def hold(out: Path) -> Iterator[Path]:
    """Lock the folder and yield its cache. The system frees the lock when its holder dies."""
    cache = out / ".cache"
    mark = cache / "spansmith"
    if not mark.exists():
        _refuse_foreign_files(out)
        cache.mkdir(parents=True, exist_ok=True)
        mark.touch()
    lock = filelock.FileLock(cache / "build.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise SpansmithError(
            f"Another build is running in {out}. Wait for it, or give another --out."
        ) from None
    try:
        _move_in(out)
        yield cache
    finally:
        lock.release()


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """Yield an empty folder whose files replace the dataset if the block succeeds."""
    staging = out / ".cache" / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        yield staging
        _flush_to_disk(staging)
        # After this one rename the new dataset counts: the next build finishes an interrupted move.
        staging.rename(out / ".cache" / "ready")
        _move_in(out)
    finally:
        _move_in(out)
        shutil.rmtree(staging, ignore_errors=True)


def finish_swap(out: Path) -> None:
    """Complete the few renames of a build that was killed just as it replaced the dataset."""
    if (out / ".cache" / "ready").exists():
        with hold(out):
            pass


def carry_over(out: Path, staging: Path, name: str) -> None:
    """Keep a file of the present dataset in the next one."""
    target = staging / name
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(out / name)
    except OSError:
        shutil.copy2(out / name, target)


def _move_in(out: Path) -> None:
    ready, old = out / ".cache" / "ready", out / ".cache" / "old"
    if not ready.exists():
        return
    old.mkdir(exist_ok=True)
    for name in OWNED:
        if not (ready / name).exists():
            continue
        if (out / name).is_dir():
            (out / name).rename(old / name)
        (ready / name).replace(out / name)
    shutil.rmtree(old)
    shutil.rmtree(ready)


def _flush_to_disk(folder: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("ab") as file:
                os.fsync(file.fileno())


def _refuse_foreign_files(out: Path) -> None:
    if out.is_file():
        raise ConfigError(f"{out} is a file. Give --out a folder.")
    if is_built(out):
        return
    if found := [name for name in OWNED if (out / name).exists()]:
        raise ConfigError(
            f"{out} holds {', '.join(found)}, which spansmith did not write and would replace. "
            "Give --out a new or empty folder."
        )
