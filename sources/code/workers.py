"""Preparing instances on several cores, in order and only a little ahead of the reader."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from itertools import chain, islice

from spansmith.pipeline.records import Gold, Rejected
from spansmith.sources.base import Reading
from spansmith.sources.code.options import CodeOptions
from spansmith.sources.code.prepare import Instance, Preparer

WITHOUT_WORKERS = 48  # so few are done sooner than workers would start
BATCH = 16  # neighbours share most of their files, so they go to the same worker

_preparer: Preparer | None = None


def prepare_all(
    instances: Iterator[Instance | Rejected], options: CodeOptions, reading: Reading
) -> Iterator[Gold | Rejected]:
    with closing(Preparer(options, reading)) as preparer:
        here = islice(instances, WITHOUT_WORKERS) if reading.workers > 1 else instances
        yield from map(preparer.prepare, here)
    batches = iter(lambda: list(islice(instances, BATCH)), [])
    if first := next(batches, None):
        yield from _in_workers(chain([first], batches), options, reading)


def _in_workers(
    batches: Iterator[list[Instance | Rejected]], options: CodeOptions, reading: Reading
) -> Iterator[Gold | Rejected]:
    # Unlike multiprocessing, loky neither forks threads nor runs the caller's script again.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(reading.workers, initializer=_start, initargs=(options, reading))
    pending: deque[Future[list[Gold | Rejected]]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_prepare_batch, batch))
            if len(pending) > 2 * reading.workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
        pool.shutdown()


def _start(options: CodeOptions, reading: Reading) -> None:
    global _preparer
    _preparer = Preparer(options, reading)


def _prepare_batch(batch: list[Instance | Rejected]) -> list[Gold | Rejected]:
    assert _preparer is not None
    return [_preparer.prepare(instance) for instance in batch]
