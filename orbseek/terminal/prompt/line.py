"""The prompt for simple terminals: a line is read, and its answer is printed."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import ClassVar

from prompt_toolkit import PromptSession

from orbcore.errors import OrbseekError
from orbcore.text import printable
from orbseek.api.index import Index
from orbseek.terminal.background import BackgroundRun
from orbseek.terminal.hits import position, show_hits
from orbseek.terminal.output import DIM, MAX_WIDTH, notice, styled, wrapped
from orbseek.terminal.prompt.commands import Command, is_farewell, split
from orbseek.terminal.prompt.completion import Choices
from orbseek.terminal.prompt.session import Session
from orbseek.terminal.termination import Terminated
from orbseek.wording import counted, notices_of
from searcher.hits import Hit, Results
from searcher.request import SearchRequest
from searcher.snippets.places import LENGTH


class LinePrompt(Session):
    KEYS: ClassVar = {"Enter alone": "the next hits", "Tab": "complete", "Up": "recall a query"}

    def __init__(
        self,
        open_index: Callable[[], Index],
        k: int | None,
        feedback: bool,
        beside: BackgroundRun | None,
    ) -> None:
        super().__init__(open_index, feedback, beside)
        # By default as many hits as fit, so that the best does not scroll out of sight.
        columns, lines = shutil.get_terminal_size()
        hit_lines = 5 + LENGTH // min(max(columns, 20), MAX_WIDTH)
        self._page_size = k or min(max((lines - 4) // hit_lines, 2), 10)
        self._results: Results | None = None
        self._first = 0

    def run(self) -> None:
        reader: PromptSession[str] = PromptSession(
            history=self.history, completer=Choices(self), complete_in_thread=True,
            reserve_space_for_menu=4,
        )  # fmt: skip
        print(wrapped(f"{counted(len(self.index), 'page')}. Type a query, or :help.", ""))
        while True:
            try:
                self._show_run()
                self._enter(reader.prompt(printable(f"search {self.label}").strip() + "> ").strip())
            except OrbseekError as error:
                notice(str(error))
            except Terminated:
                raise
            except KeyboardInterrupt:
                # With a line typed, it only clears that.
                if not (reader.default_buffer.text or (self.beside and self.beside.stop())):
                    return
            except EOFError:
                return

    def _show_run(self) -> None:
        if self.beside:
            self.beside.show_held()
            has_ended = self.beside.is_done
            notice(self.beside.status)
            if has_ended:
                self.beside = None

    def _enter(self, line: str) -> None:
        query, command = split(line, len(self.hits()))
        if is_farewell(line):
            self.leave()
        elif command and not query:
            self.obey(command)
        elif line.startswith(":") and line[1:].isalpha():
            self.obey(Command(":help"))
        elif line:
            self.change(query=line, feedback=self.no_marks)
        elif self._results:
            self.turn(1)

    def search(self) -> None:
        self._results = None
        if self.has_search:
            self._results = results = self.index.answer(replace(self.request, k=self._page_size))
            self._show_from(0, results)
            notice(*notices_of(results))  # last, where the eye is

    def turn(self, pages: int) -> None:
        first, results = max(self._first + pages * self._page_size, 0), self._results
        if results and len(results) <= first < results.total:
            request = replace(results.request, k=first + self._page_size)
            self._results = results = self.index.answer(request)
        if results and first < len(results):
            self._show_from(first, results)
        else:
            notice("There are no more hits.")

    def _show_from(self, first: int, results: Results) -> None:
        self._first, hits = first, results[first : first + self._page_size]
        if hits:
            show_hits(hits, first + 1, len(results.searcher.snapshots) > 1)
            more = "Enter for more, " if first + len(hits) < results.total else ""
            where = position(first + 1, len(hits), results.total)
            print(wrapped(styled(f"{where} {more}N to open, :read N, :help", DIM), ""))

    def hits(self) -> list[Hit]:
        return self._results or []

    def answered(self) -> SearchRequest:
        return self._results.request if self._results else self.request

    def show(self, lines: Callable[[], Iterable[str]]) -> None:
        print(*lines(), sep="\n")

    def hand_over(self, action: Callable[[], None]) -> None:
        action()

    def leave(self) -> None:
        raise EOFError
