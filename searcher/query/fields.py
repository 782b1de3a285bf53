"""Tells a filter such as `author:ann` from text with a colon in it, such as `error:foo`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from orbcore.store.metadata import YEAR
from searcher.query.dates import DATE
from searcher.query.tree import Phrase

if TYPE_CHECKING:
    from searcher.snapshot import Snapshot

MIN_PASTED_WORDS = 4


class FieldReader:
    """For one query."""

    def __init__(self, query: str, snapshots: Sequence[Snapshot]) -> None:
        self._query, self._snapshots = query, snapshots
        self.unknown: list[tuple[str, str]] = []  # fields, with values that no page has

    def is_filter(self, before: str, name: str, value: str, is_quoted: bool) -> bool:
        """`before` is the word before it."""
        if "\n" in self._query.strip():  # nobody types that
            return False
        if name in ("after", "before", YEAR) and DATE.fullmatch(value):
            return True
        columns = [one.columns[name] for one in self._snapshots if name in one.columns.fields]
        if not columns or self._is_quoted_by_a_page(before, f"{name}:{value}"):
            return False
        if is_quoted or any(len(column.pages_with(value)) for column in columns):
            return True
        self.unknown.append((name, value))
        return False

    def _is_quoted_by_a_page(self, before: str, text: str) -> bool:
        """As `failed with status:503` may be, in an index that also has a field `status`."""
        if not before or len(self._query.split()) < MIN_PASTED_WORDS:
            return False
        phrase = [Phrase(f"{before} {text}")]
        matchers = (snapshot.matcher for snapshot in self._snapshots)
        return any(matcher.meeting(phrase, matcher.present).any() for matcher in matchers)
