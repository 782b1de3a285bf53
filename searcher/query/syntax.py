"""The query language. Any text is a query: what does not parse as an operator is searched for.

query  = { either }
either = both { "OR" both }
both   = item { "AND" item }
item   = [ "+" | "-" | "NOT" ] [ "title:" ] ( word | prefix"*" | '"'phrase'"' | "(" query ")" )
       | [ "-" | "NOT" ] ( "site:" | "inurl:" | "lang:" | "filetype:" | field":" ) value
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import msgspec

from searcher.query.tree import And, Filter, Group, Node, Not, Or, Phrase, Prefix, Text

MAX_DEPTH = 16  # brackets; deeper ones are text
MAX_PREFIXES = 8  # later ones are words, as in pasted C

# Whether the index holds an operator as text, given the words before and after it.
IsLiteral = Callable[[str, str, str], bool]
# Whether a name and a value make a filter, given the word before, and whether the value is quoted.
IsFilter = Callable[[str, str, str, bool], bool]

OPERATORS = ("AND", "OR", "NOT")
MAY_HAVE_OPERATORS = re.compile(r'[-+:*"“„«]|AND|OR|NOT')
_MAY_BE_LITERAL = re.compile("-|AND|OR|NOT")
_OPERATOR = re.compile(r"(?<!\S)[()]*(AND|OR|NOT)[()]*(?!\S)")
_NO_OPERAND = ("(", *OPERATORS)
_QUOTES = str.maketrans("“”„«»", '"""""')
_PREFIX = re.compile(r"(?=.*\w)[^*]+\*")
_ITEM = re.compile(
    r"""(?P<sign>[-+](?=["(]|(?u:[^\W\d])))?
    (?:(?P<field>(?i:title|site|inurl|lang|filetype)):(?=[^\s:)]))?
    (?:"(?P<quoted>[^"]*)"(?!\w) | (?P<open>\() | (?P<word>\S+))""",
    re.VERBOSE | re.ASCII,
)
_FIELD = re.compile(
    r'(?P<field>\w+):(?=[^\s:)])(?:"(?P<quoted>[^"]*)"(?!\w)|(?P<open>\()|(?P<word>\S+))'
)
_FIRST_WORD = re.compile(r'"[^"]*|[^\s)]*')


class _Lexeme(msgspec.Struct, gc=False):
    kind: str  # "word", "quoted", "(", ")", or an operator
    text: str = ""
    sign: str = ""
    field: str = ""


_OPEN, _CLOSE, _END = _Lexeme("("), _Lexeme(")"), _Lexeme("")


def parse(query: str, is_literal: IsLiteral, is_filter: IsFilter | None = None) -> Group:
    query = " ".join((query if query.isascii() else query.translate(_QUOTES)).split())
    lexemes = _lex(query, is_filter)
    if _MAY_BE_LITERAL.search(query):
        lexemes = _literal_readings(lexemes, is_literal)
    return _Parser(lexemes).group("")


def _items(query: str, is_filter: IsFilter) -> Iterator[tuple[str, ...]]:
    """What `_ITEM.findall` gives, but with the filters on the index's own fields."""
    end, before = 0, ""
    while item := _ITEM.search(query, end):
        parts, end = item.groups(""), item.end()
        if item["word"] and not item["field"] and (own := _FIELD.match(query, item.start("word"))):
            value = own["word"] or own["quoted"] or ""
            if own["open"] and (first := _FIRST_WORD.match(query, own.end())):
                value = first[0].lstrip('"')
            elif own["word"] and "(" not in value:
                value = value.rstrip(")")
            if is_filter(before, own["field"].lower(), value, bool(own["quoted"])):
                parts, end = (parts[0], *own.groups("")), own.end()
        before = "" if parts[1] else parts[-1]
        yield parts


def _lex(query: str, is_filter: IsFilter | None) -> list[_Lexeme]:
    lexemes, depth = [], 0
    has_operators = "(" in query and _OPERATOR.search(query)
    items = _items(query, is_filter) if is_filter and ":" in query else _ITEM.findall(query)
    for sign, field, quoted, bracket, word in items:
        if bracket:
            if depth < MAX_DEPTH and (depth or sign or field or has_operators):
                lexemes.append(_Lexeme("(", "", sign, field.lower()))
                depth += 1
        elif not word:
            lexemes.append(_Lexeme("quoted", quoted, sign, field.lower()))
        else:
            closed = 0
            if depth and word[-1] == ")":  # `print()` keeps its own; any more close groups
                spare = word.count(")") - word.count("(")
                closed = max(min(depth, len(word) - len(word.rstrip(")")), spare), 0)
                word, depth = word[: len(word) - closed], depth - closed
            if word:
                kind = word if word in OPERATORS and not sign and not field else "word"
                lexemes.append(_Lexeme(kind, word, sign, field and field.lower()))
            if closed:
                lexemes += [_CLOSE] * closed
    return lexemes


def _literal_readings(lexemes: list[_Lexeme], is_literal: IsLiteral) -> list[_Lexeme]:
    """Turn back into text the operators that have nothing to work on, or that pages hold."""
    lexemes = [_OPEN, *lexemes, _CLOSE]
    wanted = [
        one.text
        for before, one in pairwise(lexemes)
        if one.kind in ("word", "quoted") and one.sign != "-" and before.kind != "NOT"
    ]
    read, upcoming = [_OPEN], pairwise(lexemes[1:])
    for one, after in upcoming:
        if one.sign == "-" and one.kind == "word" and not one.field:
            if not wanted or is_literal(" ".join(wanted), "-" + one.text, ""):
                one = _Lexeme("word", "-" + one.text)
        elif one.kind in OPERATORS:
            before = read[-1]
            left, right = _bare(before), _bare(after)
            may_start_phrase = one.kind == "NOT" and right and (right.isupper() or not left)
            if left and right and is_literal(left, one.text, right):  # `IS NOT NULL`
                one = _Lexeme("quoted", f"{read.pop().text} {one.text} {next(upcoming)[0].text}")
            elif may_start_phrase and is_literal("", "NOT", right):  # `NOT NULL`
                one = _Lexeme("quoted", f"NOT {next(upcoming)[0].text}")
            elif _lacks_operand(before, one, after, bool(wanted)):
                one = _Lexeme("word", one.text)
        read.append(one)
    return read[1:]


def _lacks_operand(before: _Lexeme, operator: _Lexeme, after: _Lexeme, has_words: bool) -> bool:
    """`has_words` says whether the query asks for anything that NOT could narrow."""
    if after.kind in (")", "AND", "OR") or _bare(before).endswith(":"):
        return True
    if operator.kind == "NOT":
        return not has_words or after.kind == "NOT"
    return before.kind in _NO_OPERAND


def _bare(lexeme: _Lexeme) -> str:
    """Its text, if it is a word with no sign or field."""
    return lexeme.text if lexeme.kind == "word" and not lexeme.sign and not lexeme.field else ""


class _Parser:
    __slots__ = "_left", "_prefixes"

    def __init__(self, lexemes: list[_Lexeme]) -> None:
        self._left = [_END, *lexemes[::-1]]  # those that are left to read, with the next one last
        self._prefixes = 0

    def group(self, field: str) -> Group:
        left, items = self._left, []
        while left[-1] is not _END:
            if left[-1] is _CLOSE:
                left.pop()
                break
            item = self._item(field)
            items.append(self._either(item, field) if left[-1].kind in ("AND", "OR") else item)
        return Group(tuple(items))

    def _either(self, first: Node, field: str) -> Node:
        choices = [[first]]
        while self._left[-1].kind in ("AND", "OR"):
            if self._left.pop().kind == "OR":
                choices.append([])
            choices[-1].append(self._item(field))
        items = [And(tuple(both)) if len(both) > 1 else both[0] for both in choices]
        return Or(tuple(items)) if len(items) > 1 else items[0]

    def _item(self, field: str) -> Node:
        lexeme = self._left.pop()
        if negated := lexeme.kind == "NOT":
            lexeme = self._left.pop()
        text, field = lexeme.text, lexeme.field or field
        node: Node
        if lexeme.kind == "(":
            node = self.group(field)
        elif field and field != "title":
            node = Filter(field, text)
        elif lexeme.kind == "quoted":
            node = Phrase(text, bool(field))
        elif text[-1] == "*" and self._prefixes < MAX_PREFIXES and _PREFIX.fullmatch(text):
            self._prefixes += 1
            node = Prefix(text[:-1], bool(field))
        else:
            node = Phrase(text, True) if field else Text(text)
        if negated or lexeme.sign == "-":
            return Not(node)
        return And((node,)) if lexeme.sign else node
