"""Runs handlers so that each ends within the time limit, and slow ones do not delay the rest.

Most searches take less time than handing them to a thread would, so a handler is first tried on
the event loop. If it needs more than INLINE_SECONDS, it is stopped and started again in a thread.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from starlette.exceptions import HTTPException

from searcher import deadline
from searcher.deadline import DeadlineError

INLINE_SECONDS = 0.02
THREADS = 2  # for each worker; more would only share its core


class Runner:
    def __init__(self, time_limit: float) -> None:
        self._time_limit = time_limit
        self._threads = ThreadPoolExecutor(THREADS)
        self._pending = 0  # handlers that have a thread or wait for one

    async def run(self, handler: Callable[[], object], warming: bool) -> object:
        """While the index is `warming`, a search may wait for a table, and cannot be stopped."""
        started = deadline.now()
        if not warming:
            with suppress(DeadlineError):
                return _call(handler, started + min(INLINE_SECONDS, self._time_limit))

        end, queued = started + self._time_limit, self._pending >= THREADS
        self._pending += 1
        try:
            future = asyncio.wrap_future(self._threads.submit(_call, handler, end))
            return await asyncio.wait_for(future, end - deadline.now())
        except DeadlineError, TimeoutError:
            if warming or queued:
                reason = "loading a new index" if warming else "busy with slow searches"
                raise HTTPException(
                    503, f"The server is {reason}. Try again in a moment.", {"Retry-After": "1"}
                ) from None
            raise HTTPException(
                400,
                f"This query takes longer than the server's limit of {self._time_limit:g} s. "
                "Use fewer or rarer words, phrases and prefixes. To read a very long page, use "
                "`orbseek read`, or raise the server's --time-limit.",
            ) from None
        finally:
            self._pending -= 1


def _call(handler: Callable[[], object], end: float) -> object:
    with deadline.until(end):
        return handler()
