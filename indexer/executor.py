"""Runs a build's passes: a pure function of each shard, on threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indexer.settings import IndexSettings
from indexer.spool import Spool
from orbcore.cores import cpu_count
from orbcore.progress import Progress

QUEUED_PER_WORKER = 4  # shards, so that workers stay busy while the caller handles a result


@dataclass(frozen=True)
class ShardExecutor:
    settings: IndexSettings
    executor: Executor
    workers: int
    spool: Spool
    progress: Progress

    def map[T](self, function: Callable[..., T], *arguments: Iterable[Any]) -> Iterator[T]:
        """Like `Executor.map`, but only a few shards are under way at a time."""
        pending: deque[Future[T]] = deque()
        for given in zip(*arguments, strict=True):
            pending.append(self.executor.submit(function, *given))
            if len(pending) > QUEUED_PER_WORKER * self.workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def open_executor(
    settings: IndexSettings, scratch: Path, progress: Progress
) -> Iterator[ShardExecutor]:
    # Threads, as the compiled loops release the GIL, and a process would load Numba again.
    workers = settings.workers or cpu_count()
    with closing(Spool(scratch)) as spool, ThreadPoolExecutor(workers) as threads:
        try:
            yield ShardExecutor(settings, threads, workers, spool, progress)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
