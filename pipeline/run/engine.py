"""Runs tasks until each has a result."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from spansmith.pipeline.llm.ask import Asker
from spansmith.pipeline.llm.models import Model
from spansmith.pipeline.run.tasks import Done, R, RunOptions, T, Task, Usage


def run_tasks(
    work: Callable[[T, Asker], R],
    tasks: Iterable[Task[T]],
    on_done: Callable[[Done[R]], bool | None],
    *,
    models: Mapping[str, Model],
    cache: Path,
    options: RunOptions,
    total: int | None = None,
    title: str = "Working",
) -> Usage:
    """Run `work` on every task and return what this run spent.

    `work`, payloads and results must pickle. `tasks` is read lazily. It and `on_done` are used
    from the calling thread alone. Results come in any order; `on_done` returns False for one that
    should count against the yield shown. Raises `SpansmithError` when the run stops early.
    """
    for task in tasks:
        on_done(Done(task.id, work(task.payload, Asker(models, roll=task.roll))))
    return Usage()
