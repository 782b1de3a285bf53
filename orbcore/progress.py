"""How a stage tells its caller what it is doing. Stages never print."""

from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    """How far one task has come, in pages."""

    task: str
    done: int
    waiting: int


# A string is a notice to show at once, such as a crawl's scope.
Progress = Callable[[Step | str], None]


def silent(event: Step | str) -> None:
    """The progress callback of callers that do not watch."""
