"""What both prompts share: the search so far, and what each command does to it."""

import gc
import threading
import webbrowser
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from platformdirs import user_state_path
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from orbcore.errors import OrbseekError, SettingsError
from orbseek.api.index import Index
from orbseek.terminal.background import BackgroundRun
from orbseek.terminal.hits import explanation_lines, facet_lines
from orbseek.terminal.prompt.commands import Command, help_lines, spell_filter, take_filters
from orbseek.terminal.prompt.opening import find_pager, has_browser, page, section_lines
from orbseek.terminal.prompt.warming import warmed
from orbseek.wording import is_web
from searcher.explain import explain_in
from searcher.feedback import Feedback
from searcher.hits import Hit
from searcher.request import Filters, SearchRequest
from searcher.scoring.filters import ONLY_FILTERS


class Session(ABC):
    KEYS: ClassVar[dict[str, str]]

    def __init__(
        self, open_index: Callable[[], Index], feedback: bool, beside: BackgroundRun | None
    ) -> None:
        self._open_index, self.beside = open_index, beside
        self._index: Index | None = None
        self.no_marks = Feedback(automatic=feedback)
        self.request = SearchRequest("", feedback=self.no_marks)
        self.history = _history()

    @abstractmethod
    def search(self) -> None:
        """Show the first hits of `request`."""

    @abstractmethod
    def turn(self, pages: int) -> None: ...

    @abstractmethod
    def hits(self) -> list[Hit]:
        """Those that have numbers."""

    @abstractmethod
    def answered(self) -> SearchRequest:
        """The request that gave the hits, once it was completed or corrected."""

    @abstractmethod
    def show(self, lines: Callable[[], Iterable[str]]) -> None: ...

    @abstractmethod
    def hand_over(self, action: Callable[[], None]) -> None:
        """Run what may start a program that uses the terminal."""

    @abstractmethod
    def leave(self) -> None: ...

    @property
    def index(self) -> Index:
        """Raises while a first run has published nothing."""
        if self._index is None:
            self._index = self._open_index()
            threading.Thread(target=self._warm_up, daemon=True).start()
        return self._index

    def _warm_up(self) -> None:
        """Until the compiled scorer is ready, the plain one gives the same hits."""
        with suppress(OrbseekError):  # the next search reports it
            self._index = warmed(self.index)
            gc.freeze()  # or each full collection would hold a key up for 0.1 s

    @property
    def filter_names(self) -> list[str]:
        return [*self.index.fields, *ONLY_FILTERS]

    @property
    def label(self) -> str:
        """What stays on from one query to the next."""
        words = [spell_filter(*one) for one in self.request.filters]
        return " ".join([*words, "newest"] if self.request.sort == "date" else words)

    def change(self, **changes: Any) -> None:
        self.request = replace(self.request, **changes)
        self.search()

    def obey(self, command: Command, selected: int | None = None) -> None:
        """A command that needs a hit's number and has none takes the `selected` one."""
        numbers = command.numbers or ([selected] if selected else [])
        match command.name:
            case ":more" | ":back":
                self.turn(1 if command.name == ":more" else -1)
            case ":open" | ":read":
                self.open(self._chosen(numbers)[0], command.name == ":open")
            case ":why":
                hit, request = self._chosen(numbers)[0], self.answered()
                explain = partial(
                    explain_in, self.index.searcher(), hit.scored_id, request, hit.index
                )
                self.show(lambda: explanation_lines(explain()))
            case ":like":
                self.change(query="", feedback=Feedback(like=(self._chosen(numbers)[0].id,)))
            case ":good" | ":bad":
                ids, request = [hit.id for hit in self._chosen(numbers)], self.answered()
                marks = (request.feedback or self.no_marks).marking(ids, command.name == ":good")
                self.change(query=request.query, partial=False, feedback=marks)
            case ":filter":
                self.change(filters=self._filters(command.argument))
            case ":facet":
                names = tuple(command.argument.split() or ["site"])
                request = replace(self.request, k=1, facets=names)
                self.show(lambda: facet_lines(self.index.answer(request)))
            case ":sort":
                other = "score" if self.request.sort == "date" else "date"
                self.change(sort=command.argument or other)
            case ":quit":
                self.leave()
            case _:
                self.show(lambda: help_lines(self.KEYS))

    def open(self, hit: Hit, in_browser: bool) -> None:
        def browse() -> None:
            if not webbrowser.open(hit.url) and pager:
                page(hit, pager)

        pager = find_pager()
        if in_browser and is_web(hit.url) and has_browser():
            self.hand_over(browse)
        elif pager:
            self.hand_over(partial(page, hit, pager))
        else:
            self.show(partial(section_lines, hit))

    def keeping(self, added: Filters) -> Filters:
        """The filters with these. A new value replaces the old, as no page is on two sites."""
        self.index.answer(SearchRequest("", 1, filters=added))  # to refuse a bad value now
        replaced = {name for name, _ in added if not name.startswith("-")}
        kept = [one for one in self.request.filters if one[0] not in replaced]
        return tuple(dict.fromkeys([*kept, *added]))

    def _filters(self, typed: str) -> Filters:
        rest, filters = take_filters(typed, self.filter_names)
        if rest:
            names = ", ".join(self.filter_names)
            raise SettingsError(f"Write it as in  :filter site:example.org  with one of: {names}")
        return self.keeping(filters) if filters else ()

    def _chosen(self, numbers: list[int]) -> list[Hit]:
        if not (hits := self.hits()):
            raise SettingsError("There are no hits yet. Type a query first.")
        if not numbers or not all(1 <= number <= len(hits) for number in numbers):
            raise SettingsError("Give the number of a hit that was shown, as in  :open 1")
        return [hits[number - 1] for number in numbers]

    @property
    def has_search(self) -> bool:
        request = self.request
        return bool(request.query or request.filters or request.feedback != self.no_marks)


def _history() -> History:
    with suppress(OSError):  # a home that cannot be written only costs the history
        path = user_state_path("orbseek", ensure_exists=True) / "history"
        path.touch(mode=0o600)
        return FileHistory(path)
    return InMemoryHistory()
