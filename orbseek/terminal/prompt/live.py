"""The prompt that takes the whole screen, and shows hits and a preview as a query is typed."""

import asyncio
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.auto_suggest import Suggestion
from prompt_toolkit.document import Document

from orbcore.errors import OrbseekError
from orbcore.text import printable
from orbseek.api.index import Index
from orbseek.terminal.background import BackgroundRun
from orbseek.terminal.lines import Line
from orbseek.terminal.output import DIM, MATCH
from orbseek.terminal.prompt import editor
from orbseek.terminal.prompt.answers import Answer, Preview, answer, preview
from orbseek.terminal.prompt.commands import Command, is_farewell, split, take_filters
from orbseek.terminal.prompt.completion import Choices
from orbseek.terminal.prompt.opening import has_browser
from orbseek.terminal.prompt.screen import WELCOME, Panes, Screen
from orbseek.terminal.prompt.session import Session
from orbseek.terminal.prompt.worker import Worker
from orbseek.wording import counted
from searcher.hits import Hit
from searcher.request import SearchRequest
from searcher.search import Searcher

FRAME_WAIT = 0.04  # seconds; most searches end sooner, and are drawn in the same frame as their key
SLOW = 0.25  # seconds, after which a search says that it is running
FOLLOW_EVERY = 0.2  # seconds, while a crawl or its index is unfinished


class LivePrompt(Session):
    KEYS = editor.KEYS

    def __init__(
        self,
        open_index: Callable[[], Index],
        k: int | None,
        feedback: bool,
        beside: BackgroundRun | None,
    ) -> None:
        super().__init__(open_index, feedback, beside)
        self._most_hits = k
        keys = "Enter open  ^R read" if has_browser() else "Enter read"
        self.screen = Screen(
            self._status, f"↑↓ move  {keys}  Tab complete  ^F keep filter  Esc leave  :help"
        )
        self.editor = editor.Editor(self, Choices(self))
        self._searches, self._details = Worker(self._failed), Worker(self._failed)
        self._is_drawing = self._has_moved = self._has_command = False
        self._problem = ""
        self._searcher: Searcher | None = None  # as last seen
        self._size = "No pages yet"

    def run(self) -> None:
        sys.setswitchinterval(0.001)  # so that no key waits long for a thread that has the GIL
        self.editor.app.run(pre_run=self._follow_builds)

    def before_drawing(self, columns: int, lines: int) -> None:
        screen, panes = self.screen, Panes.of(columns, lines)
        is_new, screen.panes = panes != screen.panes, panes
        screen.page_size = min(panes.hits, self._most_hits or panes.hits)
        if is_new and screen.answer:
            self._fetch(screen.selected)
        self._is_drawing = True
        self._searches.wait(FRAME_WAIT)
        self._details.wait(FRAME_WAIT)
        self._is_drawing = False

    def typed(self, text: str, is_unfinished: bool) -> None:
        query, command = self._split(text)
        self._problem, self._has_moved = "", False
        had_command, self._has_command = self._has_command, bool(command)
        if had_command and not text:  # it was given up, so the query comes back
            self.editor.settle(self.request.query)
            return
        if command and query in ("", self.request.query.strip()):
            return
        is_partial = is_unfinished and not command
        self.attempt(partial(self.change, query=query, partial=is_partial, feedback=self.no_marks))

    def enter(self, text: str) -> None:
        """Only a hit that was seen is opened: an Enter that was typed ahead just ends its query."""
        _, command = self._split(text)
        if is_farewell(text) and not self._has_moved:
            self.leave()
        elif command:
            self.attempt(partial(self.obey, command, self.screen.selected + 1))
            self._has_command = False
            self.editor.settle((self.request if self._is_stale() else self.answered()).query)
        elif self._searches.is_busy:
            self.change(partial=False)
            self.editor.settle(text, remember=True)
        elif self.screen.message and self.screen.answer:
            self.screen.message = []
        else:
            self.open_selected(in_browser=True)

    def open_selected(self, in_browser: bool) -> None:
        if hits := self.hits():
            self.editor.settle(self.answered().query, remember=True)
            self.open(hits[min(self.screen.selected, len(hits) - 1)], in_browser)

    def keep_filters(self, text: str) -> None:
        query, filters = take_filters(text, self.filter_names)
        if not filters:
            self._problem = "Type a filter first, such as site:example.org. Tab lists the values."
            return
        self.request = replace(self.request, filters=self.keeping(filters))
        self.editor.buffer.document = Document(query and query + " ")

    def attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except OrbseekError as error:
            self._failed(error)

    def move(self, steps: int) -> None:
        screen, self._has_moved = self.screen, True
        self._searches.wait(FRAME_WAIT)
        if screen.answer and not self._is_stale():
            place = min(max(screen.selected + steps, 0), max(screen.answer.total - 1, 0))
            screen.message, screen.selected = [], place
            if self._searches.is_busy or place >= len(screen.answer.rows):
                self._fetch(place)
            else:
                self._fetch_preview()

    def search(self) -> None:
        if self.has_search:
            if self._searcher or not self.beside:  # or else once there is an index
                self._fetch(0)
        else:
            self._searches.cancel()
            self._details.cancel()
            self.screen.answer, self.screen.preview, self.screen.message = None, None, WELCOME

    def turn(self, pages: int) -> None:
        self.hits()
        screen = self.screen
        first = screen.first + pages * screen.page_size
        if screen.answer and first < screen.answer.total:
            screen.first = max(first, 0)
            self.move(screen.first - screen.selected)
        else:
            self._problem = "There are no more hits."

    def hits(self) -> list[Hit]:
        """What was typed ahead of its search, and needs the hits, waits for them."""
        if self._searches.is_busy:
            self._searches.cancel()
            selected = 0 if self._is_stale() else self.screen.selected
            self._arrived(self._search_job(selected)())
        return self.screen.answer.results if self.screen.answer else []

    def answered(self) -> SearchRequest:
        return self.screen.answer.results.request if self.screen.answer else self.request

    def show(self, lines: Callable[[], Iterable[str]]) -> None:
        def shown(message: list[str]) -> None:
            self.screen.message, self.screen.scrolled = message, 0
            self._redraw()

        self.hits()
        self._details.submit(lambda: list(lines()), shown)

    def dismiss(self) -> bool:
        """Goes back from a message, if there is one."""
        if self.screen.message in ([], WELCOME):
            return False
        self.screen.message = [] if self.screen.answer else WELCOME
        self._fetch_preview()
        return True

    def hand_over(self, action: Callable[[], None]) -> None:
        run_in_terminal(action)

    def leave(self) -> None:
        if self.editor.app.is_running and not self.editor.app.is_done:
            self.editor.app.exit()

    def interrupt(self) -> None:
        """Ctrl-C stops a crawl first, and then the prompt."""
        if not (self.beside and self.beside.stop()):
            self.leave()

    def _follow_builds(self) -> None:
        is_running = self.beside and not self.beside.is_done
        with suppress(OrbseekError):  # there is none yet, or a search will report it
            if (searcher := self.index.searcher()) is not self._searcher:
                self._take_up(searcher)
        self.editor.app.invalidate()
        if is_running or self._is_partial:
            asyncio.get_running_loop().call_later(FOLLOW_EVERY, self._follow_builds)

    def _take_up(self, searcher: Searcher) -> None:
        """The hits are left alone while the user is choosing among them, or reading a message."""
        self._searcher, self._size = searcher, counted(len(self.index), "page")
        if self.has_search and not self._has_moved and self.screen.message in ([], WELCOME):
            self._fetch(self.screen.selected)

    @property
    def _is_partial(self) -> bool:
        snapshots = self._searcher.snapshots if self._searcher else ()
        return any(snapshot.generation.is_interim for snapshot in snapshots)

    def _split(self, text: str) -> tuple[str, Command | None]:
        shown = self.screen.answer.rows if self.screen.answer else []
        # A number is a query, unless it has taken the place of one.
        return split(text, 0 if self.request.query.strip().isdigit() else len(shown))

    def _is_stale(self) -> bool:
        found = self.screen.answer
        return not found or replace(found.request, k=self.request.k) != self.request

    def _search_job(self, selected: int) -> Callable[[], Answer]:
        size = self.screen.page_size
        request = replace(self.request, k=selected + (2 * size if selected else size))
        return partial(answer, self.index, request, not self.screen.panes.preview_width)

    def _fetch(self, selected: int) -> None:
        self._details.cancel()
        self._searches.submit(self._search_job(selected), self._arrived)
        asyncio.get_running_loop().call_later(SLOW, self._redraw_if_busy)

    def _redraw_if_busy(self) -> None:
        if self._searches.is_busy:
            self.editor.app.invalidate()

    def _arrived(self, found: Answer) -> None:
        screen, buffer = self.screen, self.editor.buffer
        if self._is_stale():
            screen.selected = screen.first = 0
        screen.answer, screen.message = found, []
        screen.selected = min(screen.selected, max(len(found.rows) - 1, 0))
        typed, finished = buffer.text.lstrip(), found.results.request.query
        if found.request.partial and finished.lower().startswith(typed.lower()):
            buffer.suggestion = Suggestion(printable(finished[len(typed) :]))
        self._redraw()
        asyncio.get_running_loop().call_soon(self._preview_after_hits)

    def _preview_after_hits(self) -> None:
        """In a frame of its own, so that the hits do not wait for it."""
        if not (self._searches.is_busy or self._details.is_busy):
            self._fetch_preview()

    def _fetch_preview(self) -> None:
        screen = self.screen
        if screen.answer and screen.answer.rows and (width := screen.panes.preview_width):
            job = partial(preview, screen.answer.results[screen.selected], width)
            self._details.submit(job, self._previewed)
            self._redraw()

    def _previewed(self, found: Preview) -> None:
        self.screen.preview, self.screen.scrolled = found, 0
        self._redraw()

    def _redraw(self) -> None:
        if not self._is_drawing:
            self.editor.app.invalidate()

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, OrbseekError | OSError):
            self.editor.app.exit(exception=error)
        if self._is_stale():
            self.screen.answer = self.screen.preview = None
        self._problem = printable(str(error))
        self._redraw()

    def _status(self) -> Line:
        text, found = self.editor.buffer.text, self.screen.answer
        _, command = self._split(text)
        size = f"{self._size} so far" if self._is_partial else self._size
        count = counted(found.total, "hit") if found else size
        if found and self._is_partial:
            count += f" in {size}"
        remark = " ".join(found.notices) if found else ""
        if not remark and self.request.feedback and self.request.feedback.like:
            remark = f"Like {printable(self.request.feedback.like[0])}"
        if self._problem:
            remark = self._problem
        elif command:
            remark = command.help
        elif is_farewell(text) and not self._has_moved:
            remark = "Enter leaves; move to a hit to open it."
        elif self._searches.is_older(SLOW / 2):
            remark = "Searching…"
        elif not remark and self.beside:
            return [(DIM, f"  {count} · {printable(self.beside.status)}")]
        return [(DIM, f"  {count}"), (MATCH, f"  {remark}" if remark else "")]
