"""The search prompt. `session` holds a search and obeys `commands`; `live` shows it on the whole
screen as it is typed, and `line` a line at a time."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from orbseek.terminal.background import BackgroundRun
from orbseek.terminal.output import notice
from orbseek.terminal.progress import Log

if TYPE_CHECKING:
    from crawler.report import CrawlReport
    from orbseek.api.index import Index
    from orbseek.api.run import RunReport
    from orbseek.config import Config

MIN_COLUMNS, MIN_LINES = 24, 8  # for the whole screen


def run_prompt(index: Index, k: int | None = None, feedback: bool = False) -> None:
    _open_prompt(partial(index.reopened, compiled=False), k, feedback, None)


def run_beside_prompt(
    start: Callable[..., RunReport],
    config: Config,
    progress: Log,
    show_crawl: Callable[[CrawlReport], None],
) -> tuple[RunReport, bool]:
    """A run's report, and whether it lasted long enough for the prompt to open meanwhile."""
    from orbseek.ops.interim.budget import SHARE

    def can_open() -> bool:
        """Not before the first page, so that a mistyped URL fails in plain sight."""
        has_pages = bool((step := run.step) and step.done) and not _is_plain()
        return run.is_crawling and run.is_long and (has_pages or config.folder.live.exists())

    # Someone is waiting for hits, so interim builds get their full share.
    run = BackgroundRun(partial(start, interim_share=SHARE), progress, show_crawl)
    run.follow(until=can_open)
    if run.is_done:
        return run.result(), False
    try:
        from orbseek.api.index import Index

        progress.clear()
        _open_prompt(partial(Index, config, compiled=False), None, False, run)
        if run.is_crawling:
            run.show_held()
            notice("The crawl goes on. Ctrl-C stops it, and the same command resumes it.")
    except KeyboardInterrupt:
        run.interrupt()
    return run.result(), True


def _open_prompt(
    open_index: Callable[[], Index], k: int | None, feedback: bool, run: BackgroundRun | None
) -> None:
    from orbseek.terminal.prompt.line import LinePrompt
    from orbseek.terminal.prompt.live import LivePrompt

    (LinePrompt if _is_plain() else LivePrompt)(open_index, k, feedback, run).run()


def _is_plain() -> bool:
    columns, lines = shutil.get_terminal_size()
    return (
        os.environ.get("ORBSEEK_PROMPT") == "line"
        or os.environ.get("TERM", "unknown") in ("", "dumb", "unknown")
        or columns < MIN_COLUMNS
        or lines < MIN_LINES
    )
