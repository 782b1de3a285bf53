"""Completes commands, the values of filters, and words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from orbcore.errors import OrbseekError
from orbcore.text import printable
from orbseek.terminal.prompt.commands import COMMANDS, spell_filter, split
from orbseek.terminal.prompt.session import Session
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
        """Those of the pages that the rest of the search finds, with their counts."""
        request = self._session.request
        others = tuple(one for one in request.filters if one[0] != name)
        if not (query.strip() or others):
            others = (("inurl", ""),)
        request = replace(request, query=query, k=1, filters=others, facets=(name,), partial=False)
        for one in self._session.index.answer(request).facets[name]:
            if one["value"].lower().startswith(start.lstrip('"').lower()):
                yield Completion(
                    spell_filter(name, one["value"]),
                    -len(f"{name}:{start}"),
                    display_meta=f"{one['count']:,}",
                )
