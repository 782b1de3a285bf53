"""Shows long work on stderr: a bar at a terminal, and a plain line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from orbseek.terminal.reports import notice
from store.progress import Progress, Step

LOG_EVERY = 5.0  # seconds


@contextmanager
def watching() -> Iterator[Progress]:
    with _bar() if sys.stderr.isatty() else _log() as show:
        first, started = Step("", 0, 0), 0.0

        def progress(event: Step | str) -> None:
            nonlocal first, started
            if isinstance(event, str):
                notice(event)
                return
            if event.task != first.task:
                first, started = event, time.monotonic()
            rate = (event.done - first.done) / max(time.monotonic() - started, 0.05)
            show(event, f"{event.done:,} pages, {rate:,.0f} a second, {event.waiting:,} queued")

        yield progress


@contextmanager
def _log() -> Iterator[Callable[[Step, str], None]]:
    due = time.monotonic() + LOG_EVERY

    def show(step: Step, figures: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + LOG_EVERY
            notice(f"{step.task}: {figures}")

    yield show


@contextmanager
def _bar() -> Iterator[Callable[[Step, str], None]]:
    from rich import progress
    from rich.console import Console

    columns = "{task.description}", progress.BarColumn(), "{task.fields[figures]}"
    console = Console(stderr=True, soft_wrap=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None, figures="")

        def show(step: Step, figures: str) -> None:
            total = step.done + step.waiting
            bar.update(
                task, description=step.task, completed=step.done, total=total, figures=figures
            )

        yield show
