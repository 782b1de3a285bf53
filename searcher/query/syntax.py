"""The query language. Any text is a query: what does not parse as an operator is searched for.

query  = { either }
either = both { "OR" both }
both   = item { "AND" item }
item   = [ "+" | "-" | "NOT" ] [ "title:" ] ( word | prefix"*" | '"'phrase'"' | "(" query ")" )
       | [ "-" | "NOT" ] ( "site:" | "inurl:" | "lang:" | "filetype:" ) value
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

DEEPEST = 16  # brackets; deeper ones are text
MOST_PREFIXES = 8  # later ones are words, as in pasted C


@dataclass(frozen=True)
class Text:
    """Loose words: they rank, and a page need not have them all."""

    text: str


@dataclass(frozen=True)
class Phrase:
    text: str
    in_title: bool = False


@dataclass(frozen=True)
class Prefix:
    text: str
    in_title: bool = False


@dataclass(frozen=True)
class Filter:
    name: str
    value: str


@dataclass(frozen=True)
class Not:
    item: "Node"


@dataclass(frozen=True)
class Both:
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Either:
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Group:
    """Items side by side. Text and prefixes are loose; a page must match all the others."""

    items: tuple["Node", ...]


Node = Text | Phrase | Prefix | Filter | Not | Both | Either | Group
# Whether the index holds an operator as text, given the words before and after it.
IsLiteral = Callable[[str, str, str], bool]

OPERATORS = ("AND", "OR", "NOT")
MAY_HAVE_OPERATORS = re.compile(r'[-+:*"“„«]|AND|OR|NOT')
_QUOTES = str.maketrans("“”„«»", '"""""')
_PREFIX = re.compile(r"(?=.*\w)[^*]+\*")
_ITEM = re.compile(
    r"""(?P<sign>[-+](?=["(]|(?u:[^\W\d])))?
    (?:(?P<field>(?i:title|site|inurl|lang|filetype)):(?=[^\s:)]))?
    (?:"(?P<quoted>[^"]*)"(?!\w) | (?P<open>\() | (?P<word>\S+))""",
    re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True)
class _Lexeme:
    text: str
    sign: str = ""
    field: str = ""
    kind: str = "word"  # or "quoted", "(", ")", or an operator


def parse(query: str, is_literal: IsLiteral) -> Group:
    query = " ".join(query.translate(_QUOTES).split())
    lexemes = _literal_readings(_lex(query), is_literal)
    return _Parser(lexemes).group()


def _lex(query: str) -> list[_Lexeme]:
    lexemes, depth, at = [], 0, 0
    has_operators = any(word.strip("()") in OPERATORS for word in query.split())
    while match := _ITEM.search(query, at):
        at, word = match.end(), match["word"]
        lexeme = _Lexeme(word or "", match["sign"] or "", (match["field"] or "").lower())
        if match["open"]:
            if depth < DEEPEST and (has_operators or depth or lexeme.sign or lexeme.field):
                lexemes.append(replace(lexeme, kind="("))
                depth += 1
        elif word is None:
            lexemes.append(replace(lexeme, text=match["quoted"], kind="quoted"))
        else:
            # `print()` keeps its own brackets; any more at its end close groups.
            spare = min(depth, len(word) - len(word.rstrip(")")), word.count(")") - word.count("("))
            word = word[: len(word) - max(spare, 0)]
            if word:
                operator = word in OPERATORS and not lexeme.sign and not lexeme.field
                lexemes.append(replace(lexeme, text=word, kind=word if operator else "word"))
            lexemes += [_Lexeme("", kind=")")] * spare
            depth -= max(spare, 0)
    return lexemes


def _literal_readings(lexemes: list[_Lexeme], is_literal: IsLiteral) -> list[_Lexeme]:
    """Turn back into text the operators that have nothing to work on, or that pages hold."""
    lexemes = [_Lexeme("", kind="("), *lexemes, _Lexeme("", kind=")")]
    words = [
        one.text
        for before, one in pairwise(lexemes)
        if one.kind in ("word", "quoted") and one.sign != "-" and before.kind != "NOT"
    ]
    read, context = lexemes[:1], " ".join(words)
    upcoming = iter(range(1, len(lexemes) - 1))
    for at in upcoming:
        before, one, after = read[-1], lexemes[at], lexemes[at + 1]
        if one.sign == "-" and one.kind == "word" and not one.field:
            if not words or is_literal(context, "-" + one.text, ""):
                one = _Lexeme("-" + one.text)
        elif one.kind in OPERATORS:
            left, right = (side.text if _is_bare(side) else "" for side in (before, after))
            dangling = after.kind in (")", "AND", "OR") or (
                not words if one.kind == "NOT" else before.kind in ("(", *OPERATORS)
            )
            # `IS NOT NULL`, or else `NOT NULL`, whatever is before it.
            sides = [left] * bool(left) + [""] * (
                one.kind == "NOT" and (right.isupper() or not left)
            )
            literal = [side for side in sides if right and is_literal(side, one.text, right)]
            if literal:
                del read[len(read) - bool(literal[0]) :]
                one = _Lexeme(f"{literal[0]} {one.text} {right}".strip(), kind="quoted")
                next(upcoming)
            elif dangling or left.endswith(":") or (one.kind == "NOT" and after.kind == "NOT"):
                one = _Lexeme(one.text)
        read.append(one)
    return read[1:]


def _is_bare(lexeme: _Lexeme) -> bool:
    return lexeme.kind == "word" and not lexeme.sign and not lexeme.field


class _Parser:
    def __init__(self, lexemes: list[_Lexeme]) -> None:
        self._left, self._prefixes = lexemes[::-1], 0

    def group(self, field: str = "") -> Group:
        items = []
        while self._left and not self._take(")"):
            items.append(self._either(field))
        return Group(tuple(items))

    def _take(self, kind: str) -> bool:
        found = bool(self._left) and self._left[-1].kind == kind
        del self._left[len(self._left) - found :]
        return found

    def _either(self, field: str) -> Node:
        items = [self._both(field)]
        while self._take("OR"):
            items.append(self._both(field))
        return Either(tuple(items)) if len(items) > 1 else items[0]

    def _both(self, field: str) -> Node:
        items = [self._item(field)]
        while self._take("AND"):
            items.append(self._item(field))
        return Both(tuple(items)) if len(items) > 1 else items[0]

    def _item(self, field: str) -> Node:
        negated = self._take("NOT")
        lexeme = self._left.pop()
        text, field = lexeme.text, lexeme.field or field
        node: Node
        if lexeme.kind == "(":
            node = self.group(field)
        elif field and field != "title":
            node = Filter(field, text)
        elif lexeme.kind == "word" and self._prefixes < MOST_PREFIXES and _PREFIX.fullmatch(text):
            self._prefixes += 1
            node = Prefix(text[:-1], bool(field))
        elif lexeme.kind == "quoted" or field:
            node = Phrase(text, bool(field))
        else:
            node = Text(text)
        if negated or lexeme.sign == "-":
            return Not(node)
        return Both((node,)) if lexeme.sign else node


def is_loose(node: Node) -> bool:
    if isinstance(node, Group):
        return all(map(is_loose, node.items))
    return isinstance(node, Text) or (isinstance(node, Prefix) and not node.in_title)


def ranking_leaves(node: Node) -> list[Text | Phrase | Prefix]:
    """The parts of a query that add to a score: all its words but those that exclude."""
    if isinstance(node, Both | Either | Group):
        return [found for item in node.items for found in ranking_leaves(item)]
    return [node] if isinstance(node, Text | Phrase | Prefix) else []


def exclusions(node: Node) -> list[Not]:
    if isinstance(node, Both | Either | Group):
        return [found for item in node.items for found in exclusions(item)]
    return [node] if isinstance(node, Not) else []


def spell(node: Node) -> str:
    """A node as it could have been typed."""
    match node:
        case Text(text):
            return text
        case Phrase(text, in_title):
            return "title:" * in_title + f'"{text}"'
        case Prefix(text, in_title):
            return "title:" * in_title + f"{text}*"
        case Filter(name, value):
            return f"{name}:{value}"
        case Not(item):
            return f"NOT {spell(item)}"
        case Both((item,)):
            return f"+{spell(item)}"
    joiner = {Both: " AND ", Either: " OR ", Group: " "}[type(node)]
    return f"({joiner.join(map(spell, node.items))})"
