"""Finds a browser or a pager, and shows a hit's stored text from its passage."""

import os
import pydoc
import shutil
import sys

from orbseek.terminal.lines import as_ansi, as_text
from orbseek.terminal.output import MAX_WIDTH
from orbseek.terminal.pages import Layout
from searcher.hits import Hit
from searcher.reading import Part

CONTEXT = 2  # lines above the passage
REACH = 4000  # bytes before and after it, where the whole page is not shown


def has_browser() -> bool:
    """One on a screen that the user can see, unless BROWSER names another."""
    if any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))):
        return True
    return sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ


def find_pager() -> str:
    has_less = os.environ.get("TERM") != "dumb" and shutil.which("less")
    return os.environ.get("PAGER", "").strip() or ("less" if has_less else "")


def page(hit: Hit, pager: str) -> None:
    part = hit.part(whole=True)
    layout, head = _layout(part), [part.title, part.url, ""]
    line = len(head) + layout.passage + 1 - CONTEXT if layout.passage > CONTEXT else 1
    program = pager.split()[0].rpartition("/")[2]
    if program == "less":
        pager += f" -R -+F +{line}g"  # -+F keeps a short page open
    elif program in ("more", "most"):
        pager += f" +{line}"
    lines = map(as_ansi if program == "less" else as_text, layout.lines)
    pydoc.pipepager("\n".join([*head, *lines, ""]), pager)


def section_lines(hit: Hit) -> list[str]:
    """For where there is no pager."""
    part = hit.part(reach=REACH)
    layout = _layout(part)
    return [part.url, "", *map(as_ansi, layout.lines[max(layout.passage - CONTEXT, 0) :])]


def _layout(part: Part) -> Layout:
    return Layout(part, min(shutil.get_terminal_size().columns, MAX_WIDTH))
