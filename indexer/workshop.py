"""Runs a build's passes: a pure function of each shard, on threads or on a cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from indexer.settings import IndexSettings
from indexer.spool import Spool
from store.cluster import Cluster
from store.progress import Progress

SWITCH_INTERVAL = 0.0002  # seconds that a worker waits for the GIL between two compiled loops

T = TypeVar("T")


@dataclass(frozen=True)
class Workshop:
    settings: IndexSettings
    executor: Executor
    workers: int
    spool: Spool
    progress: Progress
    cluster: Cluster | None = None

    @property
    def anywhere(self) -> "Workshop":
        """For a pass that is worth a trip to the cluster: heavy, and needing only its shard."""
        if not self.cluster:
            return self
        # Twice the threads, so that a shard travels while another is worked on.
        return replace(self, executor=self.cluster, workers=2 * self.cluster.threads)

    def map(self, function: Callable[..., T], *arguments: Iterable[Any]) -> Iterator[T]:
        """Like `Executor.map`, but only a few shards are under way at a time."""
        pending: deque[Future[T]] = deque()
        for given in zip(*arguments, strict=True):
            pending.append(self.executor.submit(function, *given))
            if len(pending) > self.workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def workshop(
    settings: IndexSettings, scratch: Path, progress: Progress, cluster: Cluster | None = None
) -> Iterator[Workshop]:
    # Threads, as the compiled loops release the GIL, and a process would load Numba again.
    workers = settings.workers or os.cpu_count() or 1
    with closing(Spool(scratch)) as spool, ThreadPoolExecutor(workers) as executor:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_INTERVAL)
        try:
            yield Workshop(settings, executor, workers, spool, progress, cluster)
        finally:
            sys.setswitchinterval(usual)
