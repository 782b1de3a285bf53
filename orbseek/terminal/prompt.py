"""The interactive search prompt."""

import pydoc
import re
import shutil
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import suppress

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from orbcore.errors import OrbseekError, SettingsError
from orbcore.text import printable
from orbseek.api.index import Index
from orbseek.terminal.hits import show_explanation, show_hits
from orbseek.terminal.output import DIM, MAX_WIDTH, notice, styled, wrapped
from orbseek.wording import counted, is_web, notices_of
from searcher.explain import explain
from searcher.feedback import Feedback
from searcher.hits import Hit, Results
from searcher.snippets.passages import LENGTH

COMMANDS = {
    ":more": "the next hits; so does Enter alone",
    ":back": "the hits before",
    ":open N": "open a hit in the browser",
    ":read N": "read its stored text",
    ":why N": "explain its score",
    ":like N": "find pages like it",
    ":good N...": "search again, towards these hits",
    ":bad N...": "search again, away from these",
    ":help": "show this",
    ":quit": "leave; so does Ctrl-D",
}
SYNTAX = (
    '"a phrase", +must, -not, AND, OR, NOT, (brackets), prefix*, title:, site:, inurl:, lang:, '
    "filetype:. Tab completes a word, and the Up key recalls a query."
)


class Prompt:
    def __init__(self, index: Index, k: int | None = None, feedback: bool = False) -> None:
        self._index, self._feedback = index, feedback
        # By default as many hits as fit, so that the best does not scroll out of sight.
        columns, lines = shutil.get_terminal_size()
        hit_lines = 5 + LENGTH // min(max(columns, 20), MAX_WIDTH)
        self._page_size = k or min(max((lines - 4) // hit_lines, 2), 10)
        self._query, self._first = "", 0
        self._marks = Feedback()
        self._hits: list[Hit] = []

    def run(self) -> None:
        threading.Thread(target=self._warm_up, daemon=True).start()
        session: PromptSession[str] = PromptSession(
            "search> ", history=_history(), completer=_Words(self._index), complete_in_thread=True,
            reserve_space_for_menu=4,
        )  # fmt: skip
        print(wrapped(f"{counted(len(self._index), 'page')}. Type a query, or :help.", ""))
        while True:
            try:
                self._obey(session.prompt().strip())
            except OrbseekError as error:
                notice(str(error))
            except KeyboardInterrupt:
                if not session.default_buffer.text:  # with a line typed, it only clears that
                    return
            except EOFError:
                return

    def _warm_up(self) -> None:
        """Load the compiled scorer and the word list while the first query is being typed."""
        for word in self._index.complete("", 1):
            self._index.search(word)

    def _obey(self, line: str) -> None:
        if not line:
            if self._hits:
                self._show(self._first + self._page_size)
            return
        command = re.fullmatch(r":([a-z?]+)([\d\s,]*)", line)
        if command is None:
            self._search(line, Feedback(automatic=self._feedback))
            return
        name, numbers = command[1], [int(number) for number in re.findall(r"\d{1,9}", command[2])]
        match _meant(name, bool(numbers)):
            case ":more":
                self._show(self._first + self._page_size)
            case ":back":
                self._show(max(self._first - self._page_size, 0))
            case ":open":
                self._open(self._chosen(numbers)[0])
            case ":read":
                pydoc.pager(self._index.text(self._chosen(numbers)[0].id))
            case ":why":
                hit = self._chosen(numbers)[0]
                show_explanation(
                    explain(self._index.snapshot(), hit.scored_id, self._query, self._marks)
                )
            case ":like":
                self._search("", Feedback(like=(self._chosen(numbers)[0].id,)))
            case ":good" | ":bad" as mark:
                ids = [hit.id for hit in self._chosen(numbers)]
                self._search(self._query, self._marks.marking(ids, good=mark == ":good"))
            case ":quit":
                raise EOFError
            case _:
                for usage, meaning in COMMANDS.items():
                    print(wrapped(meaning, f"{usage:12}"))
                print(wrapped(SYNTAX, ""))

    def _ask(self, k: int) -> Results:
        return self._index.snapshot().search(self._query, k, self._marks)

    def _search(self, query: str, marks: Feedback) -> None:
        self._query, self._marks = query, marks
        self._hits = results = self._ask(self._page_size + 1)
        self._query = results.corrected or query
        if results:
            self._show(0)
        notice(*notices_of(results))  # last, where the eye is

    def _show(self, first: int) -> None:
        end = first + self._page_size
        if self._hits and first and len(self._hits) <= end:
            self._hits = self._ask(end + 1)
        if first >= len(self._hits):
            notice("There are no more hits.")
            return
        self._first = first
        show_hits(self._hits[first:end], first + 1, False)
        if len(self._hits) > end:
            print(wrapped(styled("Enter for more, :open N, :read N, :help", DIM), ""))

    def _chosen(self, numbers: list[int]) -> list[Hit]:
        if not self._hits:
            raise SettingsError("There are no hits yet. Type a query first.")
        if not numbers or not all(1 <= number <= len(self._hits) for number in numbers):
            raise SettingsError("Give the number of a hit that was shown, as in  :open 1")
        return [self._hits[number - 1] for number in numbers]

    def _open(self, hit: Hit) -> None:
        if not is_web(hit.url):
            notice("That document has no web address. :read shows its text.")
        elif not webbrowser.open(hit.url):
            notice(f"No browser was found; set BROWSER to name one. The address is {hit.url}")


class _Words(Completer):
    def __init__(self, index: Index) -> None:
        self._index = index

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if re.fullmatch(r":[a-z]*", typed):
            for usage, meaning in COMMANDS.items():
                if usage.startswith(typed):
                    yield Completion(usage.split()[0], -len(typed), display_meta=meaning)
        elif not typed.startswith(":") and (word := re.search(r"\w(\w|\.|::)+$", typed[-200:])):
            for whole in self._index.complete(word[0], 8):
                yield Completion(printable(whole), -len(word[0]))


def _meant(typed: str, has_numbers: bool) -> str:
    """A command may be cut short: `:b` is `:back`, and `:b 2` is `:bad 2`."""
    usages = [usage for usage in COMMANDS if usage.startswith(f":{typed}")]
    fitting = [usage for usage in usages if ("N" in usage) == has_numbers] or usages
    return fitting[0].split()[0] if fitting else ""


def _history() -> History:
    with suppress(OSError):  # a home that cannot be written only costs the history
        path = user_state_path("orbseek", ensure_exists=True) / "history"
        path.touch(mode=0o600)
        return FileHistory(path)
    return InMemoryHistory()
