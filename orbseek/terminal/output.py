"""Notices, JSON, and for a terminal that wants them, colour, links and wrapping."""

import json
import os
import shutil
import sys
from dataclasses import asdict

from orbcore.text import printable
from orbseek.wording import is_web

BOLD, DIM, GREEN, CODE, HEADING, MATCH = "1", "2", "32", "36", "1;4", "1;33"
MAX_WIDTH = 110  # longer lines are hard to read


def notice(*texts: str) -> None:
    sys.stdout.flush()  # so that a log of both streams keeps their order
    for line in (line for text in texts for line in text.split("\n")):
        print(printable(line), file=sys.stderr)


def show_json(report: object) -> None:
    print(json.dumps(report, default=asdict), flush=True)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def is_styled() -> bool:
    return (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def styled(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if text and is_styled() else text


def linked(text: str, url: str) -> str:
    web = is_web(url) and url.isascii()
    return f"\x1b]8;;{url}\x1b\\{text}\x1b]8;;\x1b\\" if web and is_styled() else text


def wrapped(text: str, first: str) -> str:
    """The text after a label, and under it. Only a terminal's lines are broken."""
    if not sys.stdout.isatty():
        return first + text
    from wcwidth import wrap  # knows escape sequences and wide characters

    width = max(min(shutil.get_terminal_size().columns, MAX_WIDTH) - len(first), 10)
    return first + f"\n{' ' * len(first)}".join(wrap(text, width, break_on_hyphens=False))
