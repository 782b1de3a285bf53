"""Runs the live prompt's searches apart from its keyboard."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Thread

from searcher import deadline

TIME_LIMIT = 10  # seconds
THREADS = 2  # so that the next key's search need not wait for a slow one


class _Job(Thread):
    """A daemon, as a pool's threads would keep the program from ending."""

    def __init__(self, work: Callable[[], Callable[[], None]], on_end: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self._work, self._on_end, self._loop = work, on_end, asyncio.get_running_loop()
        self.submitted = deadline.now()
        self.deliver: Callable[[], None] | None = None

    def run(self) -> None:
        self.deliver = self._work()
        with suppress(RuntimeError):  # the prompt has closed
            self._loop.call_soon_threadsafe(self._on_end)


class Worker:
    """Only the latest job counts: one that is still waiting is dropped, and one that is running
    has its result ignored. Its methods and the callbacks all run in the event loop."""

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._latest: _Job | None = None
        self._running = 0

    @property
    def is_busy(self) -> bool:
        return self._latest is not None

    def is_older(self, seconds: float) -> bool:
        return self._latest is not None and deadline.now() >= self._latest.submitted + seconds

    def cancel(self) -> None:
        self._latest = None

    def submit[T](self, job: Callable[[], T], on_result: Callable[[T], None]) -> None:
        def work() -> Callable[[], None]:
            try:
                with deadline.until(deadline.now() + TIME_LIMIT):
                    return partial(on_result, job())
            except Exception as error:
                return partial(self._on_error, error)

        self._latest = _Job(work, self._ended)

    def wait(self, seconds: float) -> None:
        """Starts the latest job, and takes its result if it comes so soon after it was submitted.
        No job starts before this, so keys that come together cost one search."""
        self._start()
        if (job := self._latest) and job.ident:
            job.join(max(job.submitted + seconds - deadline.now(), 0))
            self._deliver()

    def _start(self) -> None:
        if self._latest and not self._latest.ident and self._running < THREADS:
            self._running += 1
            self._latest.start()

    def _deliver(self) -> None:
        if self._latest and (deliver := self._latest.deliver):
            self._latest = None
            deliver()

    def _ended(self) -> None:
        self._running -= 1
        self._deliver()
        self._start()
