"""Opens a hit: in a browser, or else in a pager at its passage."""

import os
import pydoc
import shutil
import sys
import webbrowser

from orbseek.terminal.lines import as_ansi
from orbseek.terminal.output import MAX_WIDTH
from orbseek.terminal.pages import Layout
from orbseek.wording import is_web
from searcher.hits import Hit

CONTEXT = 2  # lines above the passage


def has_browser() -> bool:
    """One on a screen that the user can see, unless BROWSER names another."""
    if any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))):
        return True
    return sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ


def open_hit(hit: Hit, in_browser: bool) -> None:
    if not (in_browser and is_web(hit.url) and has_browser() and webbrowser.open(hit.url)):
        _page(hit)


def _page(hit: Hit) -> None:
    part = hit.part(whole=True)
    layout = Layout(part, min(shutil.get_terminal_size().columns, MAX_WIDTH))
    head = [part.title, part.url, ""]
    line = len(head) + layout.passage + 1 - CONTEXT if layout.passage > CONTEXT else 1
    pager = os.environ.get("PAGER") or next(filter(shutil.which, ("less", "more")), "cat")
    program = pager.strip().partition(" ")[0].rpartition("/")[2]
    if program == "less":
        # The options come last, to undo any in LESS that would close a short page at once.
        lines, pager = list(map(as_ansi, layout.lines)), f"{pager} -R -+F +{line}g"
    else:
        lines = ["".join(text for _, text in one) for one in layout.lines]
        pager += f" +{line}" if program in ("more", "most") else ""
    pydoc.pipepager("\n".join([*head, *lines, ""]), pager)
