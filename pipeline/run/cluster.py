"""Running shards on a Ray cluster. Requests, limits and the store stay in the driver."""

import logging
import os
import pickle
from concurrent.futures import Future
from functools import lru_cache

from spansmith.pipeline.errors import ConfigError, SpansmithError
from spansmith.pipeline.run.shards import Outcome, Runner, Shard

_TRIES_AFTER_LOST_NODES = 10


class RayExecutor:
    def __init__(self, runner: Runner, address: str | None, workers: int | None) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray
        except ImportError:
            raise ConfigError("Ray is not installed: pip install 'spansmith[ray]'.") from None
        self._ray = ray
        self._ours = not ray.is_initialized()
        if self._ours:
            try:
                ray.init(address, include_dashboard=False, logging_level=logging.ERROR)
            except (ConnectionError, ValueError) as error:
                raise SpansmithError(
                    f"Cannot join the Ray cluster: {error} Check run.ray_address."
                ) from None
        self.width = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
        self._runner = ray.put(ray.cloudpickle.dumps(runner))
        self._remote = ray.remote(max_retries=_TRIES_AFTER_LOST_NODES)(_run_shard)

    def submit(self, shard: Shard) -> Future[list[Outcome]]:
        future: Future[list[Outcome]] = self._remote.remote(self._runner, shard).future()
        return future

    def result(self, future: Future[list[Outcome]]) -> list[Outcome]:
        try:
            return future.result()
        except self._ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except self._ray.exceptions.RayError as error:
            raise SpansmithError(
                f"The Ray cluster failed: {error} Mend it and run the same command to go on."
            ) from None

    def close(self) -> None:
        if self._ours:
            self._ray.shutdown()


@lru_cache(maxsize=1)
def _load(pickled: bytes) -> Runner:
    runner: Runner = pickle.loads(pickled)
    return runner


def _run_shard(runner: bytes, shard: Shard) -> list[Outcome]:
    return _load(runner)(shard)
