"""Runs tasks until each has a result."""

import queue
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

from spansmith.pipeline.errors import ConfigError
from spansmith.pipeline.llm.ask import Asker, Call
from spansmith.pipeline.llm.budget import Budget
from spansmith.pipeline.llm.models import Model
from spansmith.pipeline.llm.store import ReplyStore
from spansmith.pipeline.llm.ticket import Ticket
from spansmith.pipeline.run.batch.export import BatchExport
from spansmith.pipeline.run.cluster import RayExecutor
from spansmith.pipeline.run.driver import Driver, Event, Executor
from spansmith.pipeline.run.local import LocalExecutor
from spansmith.pipeline.run.progress import Progress
from spansmith.pipeline.run.shards import Runner
from spansmith.pipeline.run.tasks import Done, R, RunOptions, Stalled, T, Task, Usage

if TYPE_CHECKING:
    from spansmith.pipeline.llm.network import Network

_GRACE_SECONDS = 2
# The network thread waits this long for the interpreter after each system call. Python's 5 ms
# would cap it at some 50 requests a second whenever the calling thread computes.
_SWITCH_SECONDS = 0.0002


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
    on_pending: Callable[[Stalled[T]], None] | None = None,
) -> Usage:
    """Run `work` on every task and return what this run spent.

    `work`, payloads and results must pickle. `tasks` is read lazily. It and `on_done` are used
    from the calling thread alone. Results come in any order; `on_done` returns False for one that
    should count against the yield shown. Raises `SpansmithError` when the run stops early.

    With `on_pending` nothing is sent or exported: it is given each task that lacks replies.
    """
    if not on_pending:
        _check_prices(models, options)
    budget = Budget(options.token_budget, options.cost_budget)
    events: queue.SimpleQueue[Event] = queue.SimpleQueue()
    with ExitStack() as stack:
        store = stack.enter_context(closing(ReplyStore(cache))) if models else None
        export = None
        if store and options.batch and not on_pending:
            export = stack.enter_context(closing(BatchExport(models, cache, store, budget)))
            on_pending = export.add
        progress = stack.enter_context(closing(Progress(title, total, budget)))
        executor = stack.enter_context(closing(_executor(Runner(work, models), options, total)))
        sender = _Sender(models, store, budget, events)
        stack.push(sender.stop)
        scope = _name_of(work)
        Driver(executor, models, store, scope, progress, on_done, sender, on_pending, events).run(
            iter(tasks)
        )
        if export:
            export.finish()
    return budget.usage


class _Sender:
    """Starts the network at the first request: loading the SDK takes a second."""

    def __init__(
        self,
        models: Mapping[str, Model],
        store: ReplyStore | None,
        budget: Budget,
        events: queue.SimpleQueue[Event],
    ) -> None:
        self._models, self._store, self._budget, self._events = models, store, budget, events
        self._network: Network | None = None
        self._usual_switch = sys.getswitchinterval()

    def __call__(self, calls: Sequence[tuple[Call, Ticket]]) -> None:
        if self._network is None:
            from spansmith.pipeline.llm.network import Network

            assert self._store is not None  # a call names a model, and models bring a store
            self._network = Network(self._models, self._store, self._budget, self._events.put)
            sys.setswitchinterval(_SWITCH_SECONDS)
        self._network.send(calls)

    def stop(
        self, _: type[BaseException] | None, error: BaseException | None, __: TracebackType | None
    ) -> None:
        if self._network:
            sys.setswitchinterval(self._usual_switch)
            self._network.close(_GRACE_SECONDS if isinstance(error, Exception) else 0)


def _executor(runner: Runner, options: RunOptions, total: int | None) -> Executor:
    if options.executor == "ray":
        return RayExecutor(runner, options.ray_address, options.workers)
    return LocalExecutor(runner, options.workers, total)


def _check_prices(models: Mapping[str, Model], options: RunOptions) -> None:
    for model in models.values():
        if options.cost_budget and model.price is None:
            raise ConfigError(
                f"run.cost_budget needs a price for the model {model.name}. Add, for a million "
                "tokens, `price: {input: 0.4, output: 1.6}`, with zeros for a free one."
            )


def _name_of(work: Any) -> str:
    function = getattr(work, "func", work)
    return str(getattr(function, "__name__", type(function).__name__))
