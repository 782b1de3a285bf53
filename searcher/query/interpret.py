"""Reads a request's text and filters, once for all the indexes that are searched."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from orbcore.errors import SettingsError
from searcher.query.fields import FieldReader
from searcher.query.pasted import is_error_message
from searcher.query.syntax import MAY_HAVE_OPERATORS, parse
from searcher.query.traces import message_and_trace
from searcher.query.tree import Filter, Group, Node, Not, Text, is_filter
from searcher.request import Filters
from searcher.scoring.filters import BUILT_IN_FIELDS, ONLY_FILTERS

if TYPE_CHECKING:
    from searcher.snapshot import Snapshot


class Query(msgspec.Struct, gc=False):
    text: str
    tree: Group | None = None  # none for plain words, which most queries are
    is_pasted: bool = False  # so its quotes ask for nothing
    trace: str = ""  # what was pasted with the message
    unknown_values: Filters = ()  # typed like filters, but no page has them


def read_query(
    snapshots: Sequence[Snapshot], text: str, filters: Filters = (), operators: bool = True
) -> Query:
    if not (filters or (operators and MAY_HAVE_OPERATORS.search(text))):
        return Query(text)
    given = [_filter(name, value, fields_of(snapshots)) for name, value in filters]
    if not operators:
        return Query(text, Group((*map(Text, text.split()), *given)))
    fields, is_literal = FieldReader(text, snapshots), partial(_is_literal, snapshots)
    message, trace = message_and_trace(text)
    if trace:
        given += filter(is_filter, parse(trace, is_literal).items)
    tree = parse(message, is_literal, None if trace else fields.is_filter)
    tree = Group((*tree.items, *given)) if given else tree
    return Query(text, tree, bool(trace) or is_error_message(tree), trace, tuple(fields.unknown))


def fields_of(snapshots: Sequence[Snapshot]) -> list[str]:
    """The names that hits can be filtered by and counted by."""
    own = {name for snapshot in snapshots for name in snapshot.columns.fields}
    return [*BUILT_IN_FIELDS, *sorted(own.difference(BUILT_IN_FIELDS))]


def require(name: str, choices: list[str], kind: str) -> None:
    if name not in choices:
        raise SettingsError(f"There is no {kind} {name!r}. This index has: {', '.join(choices)}.")


def _filter(name: str, value: str, fields: list[str]) -> Node:
    require(bare := name.removeprefix("-"), [*fields, *ONLY_FILTERS], "filter")
    if not value.strip():
        raise SettingsError(f"The filter {bare!r} needs a value.")
    return Filter(name, value) if name == bare else Not(Filter(bare, value))


def _is_literal(snapshots: Sequence[Snapshot], before: str, operator: str, after: str) -> bool:
    return any(snapshot.matcher.is_literal(before, operator, after) for snapshot in snapshots)
