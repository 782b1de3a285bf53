"""The search prompt. `session` holds a search and obeys `commands`; `live` shows it on the whole
screen as it is typed, and `line` a line at a time."""

import os
import shutil

from orbseek.api.index import Index

MIN_COLUMNS, MIN_LINES = 24, 8  # for the whole screen


def run_prompt(index: Index, k: int | None = None, feedback: bool = False) -> None:
    from orbseek.terminal.prompt.line import LinePrompt
    from orbseek.terminal.prompt.live import LivePrompt

    columns, lines = shutil.get_terminal_size()
    is_plain = (
        os.environ.get("ORBSEEK_PROMPT") == "line"
        or os.environ.get("TERM", "unknown") in ("", "dumb", "unknown")
        or columns < MIN_COLUMNS
        or lines < MIN_LINES
    )
    (LinePrompt if is_plain else LivePrompt)(index, k, feedback).run()
