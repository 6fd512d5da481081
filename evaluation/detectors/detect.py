"""Running a detector over a split, so that a stopped run goes on where it was."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from pathlib import Path

from spansmith.evaluation.detectors.choose import Choice, local_detector, served_stage
from spansmith.evaluation.detectors.items import Item, item_of, row_ids, stream_rows
from spansmith.evaluation.metrics.predictions import Prediction, read_lines, some_of
from spansmith.pipeline.build.origin import models_for
from spansmith.pipeline.errors import ConfigError, SpansmithError
from spansmith.pipeline.run.engine import run_tasks
from spansmith.pipeline.run.tasks import Done, RunOptions, Task
from spansmith.pipeline.seeds import digest

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_REPORTS = 10


def detect(folder: Path, choice: Choice, output: Path, split: str = "test") -> list[Prediction]:
    """Write a prediction for every row of the split to `output`, sorted by id."""
    total = len(row_ids(folder, split))
    _check_output(output)
    items = map(item_of, stream_rows(folder, split))
    if choice.is_served:
        found = _ask_model(choice, items, total, folder)
    else:
        found = list(_run_here(choice, items, total, output))
    predictions = sorted(found, key=lambda prediction: prediction.id)
    _replace(output, predictions)
    _name_trouble(predictions)
    if all(prediction.error for prediction in predictions):
        raise SpansmithError(f"The detector failed on every row. {output} has each cause.")
    return predictions


def _check_output(output: Path) -> None:
    if output.exists() and not output.is_file():
        raise ConfigError(
            f"{output} is not a file. Give --output a name such as predictions.jsonl."
        )
    output.parent.mkdir(parents=True, exist_ok=True)


def _ask_model(choice: Choice, items: Iterable[Item], total: int, folder: Path) -> list[Prediction]:
    """The reply store does the resuming: stored replies are read again, at no cost."""
    found = []

    def keep(done: Done[Prediction]) -> bool:
        found.append(done.result)
        return done.result.error is None

    run_tasks(
        served_stage(choice),
        (Task(item.id, item) for item in items),
        keep,
        models=models_for(folder, choice.base_url, choice.model),
        cache=folder / ".cache",
        options=RunOptions(batch=bool(choice.batch)),
        total=total,
        title="Detecting",
    )
    return found


def _run_here(
    choice: Choice, items: Iterable[Item], total: int, output: Path
) -> Iterator[Prediction]:
    """The output does the resuming: a line is kept if the detector and the row are unchanged."""
    detector, fingerprint = local_detector(choice)
    earlier = _finished_lines(output)
    _replace(output, earlier.values())  # without a torn last line
    reused, reported = 0, time.monotonic()
    with output.open("a", encoding="utf-8", newline="\n") as file:
        for number, item in enumerate(items, 1):
            key = digest(fingerprint, *astuple(item))[:16]
            if key in earlier:
                reused += 1
                yield earlier[key]
                continue
            prediction = detector(item).model_copy(update={"key": key})
            file.write(prediction.line())
            file.flush()
            yield prediction
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                log.info("Detecting: %d of %d rows", number, total)
                reported = time.monotonic()
    if reused:
        log.info("Kept %d predictions from %s. Delete it to make them again.", reused, output)


def _finished_lines(output: Path) -> dict[str, Prediction]:
    lines = read_lines(output) if output.exists() else ()
    predictions = (line for line in lines if isinstance(line, Prediction))
    return {line.key: line for line in predictions if line.key and line.error is None}


def _replace(output: Path, predictions: Iterable[Prediction]) -> None:
    partial = output.with_name(f".{output.name}.partial")
    with partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(prediction.line() for prediction in predictions)
    partial.replace(output)


def _name_trouble(predictions: list[Prediction]) -> None:
    for field, headline in (("error", "got no verdict"), ("note", "have a note")):
        by_cause = defaultdict(list)
        for prediction in predictions:
            if cause := getattr(prediction, field):
                by_cause[cause].append(prediction.id)
        if by_cause:
            common = sorted(by_cause, key=lambda cause: -len(by_cause[cause]))[:5]
            causes = "".join(f"\n  {some_of(by_cause[cause], 3)}: {cause}" for cause in common)
            count = sum(map(len, by_cause.values()))
            log.warning(
                "%d rows %s; their lines hold it in `%s`:%s", count, headline, field, causes
            )
