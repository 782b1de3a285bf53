"""A time limit for searches, as Lucene's QueryTimeout is.

Every loop whose length a query decides calls `check`, so a search stops within one step of its
deadline. The limit belongs to the calling thread, and there is none unless `until` sets one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import CLOCK_MONOTONIC, clock_gettime

from orbcore.errors import OrbseekError

_deadline = ContextVar("deadline", default=inf)
current = _deadline.get


class DeadlineError(OrbseekError):
    """A search ran past its time limit."""


def now() -> float:
    """The clock of deadlines. Compiled code can read it too, unlike `time.monotonic`."""
    return clock_gettime(CLOCK_MONOTONIC)


@contextmanager
def until(deadline: float) -> Iterator[None]:
    before = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(before)


def check() -> None:
    if now() > current():
        raise DeadlineError("The search ran past its time limit.")
