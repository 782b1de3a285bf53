"""A parsed query."""

import msgspec

from orbcore.store.layout import Array


class _Node(msgspec.Struct, frozen=True, gc=False):
    pass


class Text(_Node, frozen=True):
    """Loose words: they rank, and a page need not have them all."""

    text: str


class Phrase(_Node, frozen=True):
    text: str
    in_title: bool = False


class Prefix(_Node, frozen=True):
    text: str
    in_title: bool = False


class Filter(_Node, frozen=True):
    name: str
    value: str


class Not(_Node, frozen=True):
    item: Node


class And(_Node, frozen=True):
    items: tuple[Node, ...]


class Or(_Node, frozen=True):
    items: tuple[Node, ...]


class Group(_Node, frozen=True):
    """Items side by side. Text and prefixes are loose; a page must match all the others."""

    items: tuple[Node, ...]


class AnyOf(_Node, frozen=True):
    """Asks for any of some words, given as their matches. The parser never makes one."""

    words: tuple[bytes, ...]


class Without(_Node, frozen=True, eq=False):
    """Rules out the pages of a mask. The parser never makes one."""

    pages: Array


Leaf = Text | Phrase | Prefix
Node = Leaf | Filter | Not | And | Or | Group | AnyOf | Without


def is_loose(node: Node) -> bool:
    if type(node) is Group:
        return all(map(is_loose, node.items))
    return type(node) is Text or (type(node) is Prefix and not node.in_title)


def is_filter(node: Node) -> bool:
    return type(node) is Filter or (type(node) is Not and type(node.item) is Filter)


def sides(node: Node) -> tuple[list[Leaf], list[Node]]:
    """The parts of a query that add to a score, and those that it excludes."""
    ranking, excluded, parts = [], [], [node]
    while parts:
        part = parts.pop()
        if type(part) is Text or type(part) is Phrase or type(part) is Prefix:
            ranking.append(part)
        elif type(part) is And or type(part) is Group or type(part) is Or:
            parts += part.items[::-1]
        elif type(part) is Not:
            excluded.append(part.item)
    return ranking, excluded


def spell(node: Node) -> str:
    """A node as it could have been typed."""
    match node:
        case Text(text):
            return text
        case Phrase(text, in_title):
            return f'title:"{text}"' if in_title else f'"{text}"'
        case Prefix(text, in_title):
            return f"title:{text}*" if in_title else f"{text}*"
        case Filter(name, value):
            return f'{name}:"{value}"' if " " in value else f"{name}:{value}"
        case Not(item):
            return f"NOT {spell(item)}"
        case And((item,)):
            return f"+{spell(item)}"
        case AnyOf() | Without():
            return ""
    joiner = {And: " AND ", Or: " OR ", Group: " "}[type(node)]
    return f"({joiner.join(map(spell, node.items))})"
