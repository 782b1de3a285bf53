"""Writes nodes as CommonMark, with GitHub's tables. Only what would be read as markup is escaped,
as people and models read this as it is."""

import re
from collections.abc import Iterable
from itertools import starmap

from searcher.reading.nodes import (
    Code,
    Definition,
    Heading,
    List,
    Node,
    Paragraph,
    Quote,
    Span,
    Table,
    Term,
    Text,
)
from searcher.reading.parts import Part

MAX_PADDED = 20  # columns; a row may end early, and one wide row must not lengthen all the rest

_INLINE_MARKUP = re.compile(
    r"""` | \\(?![^\W_]|\ )
    | (?<!\ )[*~] | [*~](?!\ )
    | (?<![^\W_])_ | _(?![^\W_])
    | <(?!=?\ ) | &(?=\#?\w+;) | (?<=\])\(""",
    re.VERBOSE,
)
_MAY_BE_MARKUP = re.compile(r"[`\\*~_<&(]")  # many times quicker to search for
_BLOCK_MARKUP = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |$))|(?=>|#{1,6}(?: |$)|[-+*](?: |$)|[-=:| ]+$|\[[^]\n]*(?:\]:|$)))",
    re.MULTILINE,
)
_BACKTICKS = re.compile("`+")
_SIGNATURE = re.compile(r"\w\(|[*_<\\]")
_PLAIN_URL = re.compile(r"https?://[^\s<>]+")


def as_markdown(part: Part) -> str:
    """It starts with a heading and the address to cite."""
    nodes = part.nodes
    source = f"<{part.url}>" if _PLAIN_URL.fullmatch(part.url) else _code_span(part.url)
    first = nodes[0] if nodes else None
    if isinstance(first, Heading) and (
        not part.is_whole or first.level == 1 or first.text in part.title
    ):
        heading, nodes = _block(first), nodes[1:]
    else:
        heading = _block(Heading([Span(part.title)], 0, 0, 1)) if part.title else ""
    return "\n\n".join(filter(None, [heading, f"Source: {source}", _blocks(nodes)])) + "\n"


def _blocks(nodes: Iterable[Node]) -> str:
    return "\n\n".join(map(_block, nodes))


def _block(node: Node) -> str:
    match node:
        case Heading():
            return f"{'#' * node.level} " + re.sub(r"(?<![^ ])(?=#+$)", r"\\", _line(node.spans))
        case Code():
            fence = "`" * max(_longest_backticks(node.text) + 1, 3)
            return f"{fence}\n{node.text}\n{fence}"
        case Term():
            is_signature = _SIGNATURE.search(node.text)
            return f"**{_line([Span(node.text, True)] if is_signature else node.spans)}**"
        case Text():
            lines = filter(None, map(str.strip, "".join(starmap(_span, node.spans)).split("\n")))
            return _BLOCK_MARKUP.sub(r"\g<0>\\", "\n".join(lines)).replace("\n", "  \n")
        case Quote(children):
            return _prefixed(_blocks(children), "> ", "> ")
        case Definition(children):
            return _blocks(children)
        case List():
            return _list(node)
        case Table():
            return _table(node)


def _list(node: List) -> str:
    """Items of one paragraph, and perhaps a list under it, need no blank lines."""
    is_tight = all(map(_is_simple, node.items))
    items = []
    for number, item in enumerate(node.items, node.first or 0):
        marker = "- " if node.first is None else f"{number}. "
        text = "\n".join(map(_block, item)) if is_tight else _blocks(item)
        items.append(_prefixed(text, marker, " " * len(marker)))
    return ("\n" if is_tight else "\n\n").join(items)


def _is_simple(item: list[Node]) -> bool:
    match item:
        case [_] | [Paragraph(), List(first=None | 1)]:  # no other list can follow so closely
            return True
    return False


def _table(table: Table) -> str:
    """Markdown's tables must have a header, so one that has none gets an empty one."""
    rows = [list(map(_cell, row)) for row in table.rows]
    width = max(map(len, rows))
    header = rows.pop(0) if table.has_header else []
    rows = [row + [""] * (min(width, MAX_PADDED) - len(row)) for row in rows]
    rows = [header + [""] * (width - len(header)), ["---"] * width, *rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(texts: list[Text]) -> str:
    lines = [_line([Span(one.text, True)] if isinstance(one, Code) else one.spans) for one in texts]
    return "<br>".join(lines).replace("|", "\\|")


def _prefixed(text: str, first: str, later: str) -> str:
    head, *rest = text.split("\n")
    return "\n".join([first + head, *(later + line if line else later.rstrip() for line in rest)])


def _line(spans: list[Span]) -> str:
    return "".join([_span(text.replace("\n", " "), is_code) for text, is_code in spans]).strip()


def _span(text: str, is_code: bool) -> str:
    if is_code:
        return "\n".join(map(_code_span, text.split("\n")))
    return _INLINE_MARKUP.sub(r"\\\g<0>", text) if _MAY_BE_MARKUP.search(text) else text


def _code_span(text: str) -> str:
    if not (text := text.strip()):
        return ""
    ticks, pad = "`" * (_longest_backticks(text) + 1), " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _longest_backticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)
