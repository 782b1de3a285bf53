"""Shows long work on stderr: a bar at a terminal, and a plain line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

from orbcore.progress import Step
from orbseek.terminal.output import notice
from orbseek.wording import counted

LOG_EVERY = 5.0  # seconds
PATIENCE = 5.0  # seconds, after which someone at a terminal is told what they are waiting for


class Log:
    """A `Progress` callback."""

    def __init__(self) -> None:
        self._first, self._started = Step("", 0, 0), 0.0
        self._due = time.monotonic() + LOG_EVERY

    def __call__(self, event: Step | str) -> None:
        if isinstance(event, str):
            notice(event)
            return
        figures = [counted(event.done, "page"), f"{event.waiting:,} queued"]
        if event.task != self._first.task:  # a task's first step has no rate yet
            self._first, self._started = event, time.monotonic()
        else:
            rate = (event.done - self._first.done) / max(time.monotonic() - self._started, 0.05)
            figures.insert(1, f"{rate:,.0f} a second")
        self.show(event, ", ".join(figures))

    def show(self, step: Step, figures: str) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + LOG_EVERY
            notice(f"{step.task}: {figures}")

    def clear(self) -> None:
        """Make way for other output, until the next step."""


class Bar(Log):
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        super().__init__()
        columns = "{task.description}", BarColumn(), "{task.fields[figures]}"
        console = Console(stderr=True, soft_wrap=True)
        self._bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
        self._task = self._bar.add_task("Starting", total=None, figures="")
        self._bar.start()

    def show(self, step: Step, figures: str) -> None:
        total = step.done + step.waiting
        self._bar.update(
            self._task, description=step.task, completed=step.done, total=total, figures=figures
        )
        self._bar.start()

    def clear(self) -> None:
        self._bar.stop()


@contextmanager
def watching() -> Iterator[Log]:
    progress = Bar() if sys.stderr.isatty() else Log()
    try:
        yield progress
    finally:
        progress.clear()


@contextmanager
def explaining_compilation() -> Iterator[Timer]:
    """For work that is quick unless it has to compile. Cancelling the timer drops the notice."""
    text = "Still working. The first use after an install compiles code, which can take a minute."
    timer = Timer(PATIENCE, notice, [text])
    if sys.stderr.isatty():
        timer.start()
    try:
        yield timer
    finally:
        timer.cancel()
