"""Tells the quotes in a pasted message from those that ask for a phrase."""

import re
from itertools import groupby

from searcher.query.tree import Group, Node, Phrase, Prefix, Text, is_filter

MIN_LOOSE_WORDS = 3

_ERROR = re.compile(
    r"\w: |^\[\w+\]|\b(?:fatal|failed|cannot|could ?n.t|can.t|unable to|denied|invalid|unknown|"
    r"unexpected|unrecogni[sz]ed|undefined|violates|already exists|no such|has no|"
    r"(?:is|does|was) not|not (?:found|allowed|defined|supported)|error (?:at|in|while))\b",
    re.IGNORECASE,
)


def may_be_pasted(query: Group) -> bool:
    """Whether it has quotes among several loose words, and no operator but filters."""
    items = _flat(query)
    kinds = [type(item) for item in items if not is_filter(item)]
    has_title = any(type(item) is Phrase and item.in_title for item in items)
    return (
        set(kinds) - {Prefix} == {Text, Phrase}
        and kinds.count(Text) >= MIN_LOOSE_WORDS
        and not has_title
    )


def is_error_message(query: Group) -> bool:
    loose = " ".join(item.text for item in _flat(query) if type(item) is Text)
    return may_be_pasted(query) and reads_like_error(loose)


def reads_like_error(text: str) -> bool:
    return bool(_ERROR.search(text + " "))


def without_quotes(query: Group) -> Group:
    return Group(tuple(Text(item.text) if type(item) is Phrase else item for item in _flat(query)))


def longest_unquoted(query: Group) -> str:
    """The part of a message that is likeliest to be the same wherever it is shown."""
    runs = groupby(_flat(query), key=lambda item: type(item) is Text)
    texts = (" ".join(item.text for item in run if type(item) is Text) for _, run in runs)
    return max(texts, key=len)


def _flat(node: Node) -> list[Node]:
    return [one for item in node.items for one in _flat(item)] if type(node) is Group else [node]
