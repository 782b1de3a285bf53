"""How a stage tells its caller what it is doing. Stages never print."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    """How far one task has come, in pages."""

    task: str
    done: int
    waiting: int


# A string is a notice to show at once, such as a crawl's scope.
Progress = Callable[[Step | str], None]


class LongCrawl:
    """Tells from a crawl's events whether it leaves time to do something else."""

    QUEUE, SECONDS = 100, 1.0

    def __init__(self) -> None:
        self._late = time.monotonic() + self.SECONDS

    def __call__(self, event: Step | str) -> bool:
        if isinstance(event, str) or event.task != "Crawling":
            return False
        return event.waiting >= (1 if time.monotonic() > self._late else self.QUEUE)


def silent(event: Step | str) -> None:
    """The progress callback of callers that do not watch."""
