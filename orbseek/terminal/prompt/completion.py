"""Completes commands, the values of filters, and words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from orbcore.errors import OrbseekError
from orbcore.text import printable
from orbseek.terminal.prompt.commands import COMMANDS, spell_filter, split
from orbseek.terminal.prompt.session import Session
from searcher.matches import FacetValue, Matches, facet
from searcher.request import SORTS

MAX_CHOICES = 8
MAX_WORD_LENGTH = 200


class Choices(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        with suppress(OrbseekError):  # the search itself says what is wrong
            yield from self._choices(document.text_before_cursor)

    def _choices(self, typed: str) -> Iterator[Completion]:
        session, last = self._session, typed.rpartition(" ")[2][-MAX_WORD_LENGTH:]
        query, command = split(typed, 0)
        name, colon, start = last.lstrip("-").partition(":")
        if command and last.startswith(":"):
            for usage, meaning in COMMANDS.items():
                if usage.startswith(last):
                    yield Completion(usage.split()[0], -len(last), display_meta=meaning)
        elif colon and name in session.index.fields:
            earlier = session.request.query if command else typed.removesuffix(last)
            yield from self._values(earlier, name, start)
        elif command:
            fields = [f"{name}:" for name in session.filter_names]
            words: dict[str, Sequence[str]] = {
                ":filter": fields,
                ":facet": session.index.fields,
                ":sort": SORTS,
            }
            for word in words.get(command.name, ()):
                if word.startswith(last):
                    yield Completion(printable(word), -len(last))
        elif found := re.search(r"\w(\w|\.|::)*$", last):
            text = query if found[0] == last else f"{query.removesuffix(last)}{found[0]}"
            for word in session.index.complete(text, MAX_CHOICES, filters=session.request.filters):
                yield Completion(printable(word), -len(found[0]))

    def _values(self, query: str, name: str, start: str) -> Iterator[Completion]:
        for one in self._counted(query, name):
            if one["value"].lower().startswith(start.lstrip('"').lower()):
                yield Completion(
                    spell_filter(name, one["value"]),
                    -len(f"{name}:{start}"),
                    display_meta=f"{one['count']:,}",
                )

    def _counted(self, query: str, name: str) -> list[FacetValue]:
        """A field's values in the pages that the rest of the search finds, or else in all."""
        index, request = self._session.index, self._session.request
        others = tuple(one for one in request.filters if one[0] != name)
        if query.strip() or others:
            return index.search(query, 1, filters=others, facets=name).facets[name]
        return facet(
            [
                (Matches(~one.removed, one.generation["groups"]), one.matcher.filters.column(name))
                for one in index.searcher().snapshots
            ]
        )
