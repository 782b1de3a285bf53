"""What can be typed at the prompt besides a query."""

import re
from collections.abc import Collection
from typing import NamedTuple

from searcher.request import Filters

COMMANDS = {
    ":more": "the next hits",
    ":back": "the hits before",
    ":open N": "open a hit; so does its number alone",
    ":read N": "read its stored text, from the passage",
    ":why N": "explain its score",
    ":like N": "find pages like it",
    ":good N...": "search again, towards these hits",
    ":bad N...": "search again, away from these",
    ":filter NAME:VALUE": "keep a filter on; alone, drop them all",
    ":facet NAME": "count the hits by a field",
    ":sort date|score": "newest or best first",
    ":help": "show the keys and commands",
    ":quit": "leave; so do quit and Ctrl-D",
}
SYNTAX = (
    'In a query: "a phrase", +must, -not, AND, OR, NOT, (brackets), prefix*, title:, site:, '
    "inurl:, lang:, filetype:, after:, before:"
)
_TAKE_WORDS = ":filter", ":facet", ":sort"
_COMMAND = re.compile(r"(?<!\S):([a-z?]*)([\d\s,]*|\s.{0,500})$")
_FILTER = re.compile(r'(?<!\S)(-?\w+)[:=](?:"([^"]+)"|([^\s":]\S*))')


class Command(NamedTuple):
    name: str  # in full
    argument: str = ""

    @property
    def numbers(self) -> list[int]:
        return [int(number) for number in re.findall(r"\d{1,9}", self.argument)]

    @property
    def help(self) -> str:
        usage = next(usage for usage in COMMANDS if usage.split()[0] == self.name)
        return f"{usage}  {COMMANDS[usage]}"


def split(line: str, hits: int) -> tuple[str, Command | None]:
    """The query, and the command that ends the line. A number is one if there are so many hits."""
    word = line.strip()
    if word.isascii() and word.isdigit() and len(word) < 5 and 1 <= int(word) <= hits:
        return "", Command(":open", word)
    if found := _COMMAND.search(line):
        query, typed, argument = line[: found.start()].strip(), found[1], found[2].strip()
        if name := _meant(typed, argument):
            return query, Command(name, argument)
    return line.lstrip(), None


def is_farewell(line: str) -> bool:
    return line.strip() in ("quit", "exit")


def _meant(typed: str, argument: str) -> str:
    """A command may be cut short: `:b` is `:back`, and `:b 2` is `:bad 2`."""
    if typed in ("", "?"):
        return "" if argument else ":help"
    usages = [usage for usage in COMMANDS if usage.startswith(f":{typed}")]
    if argument.strip("0123456789, "):
        usages = [usage for usage in usages if usage.startswith(_TAKE_WORDS)]
    fitting = [usage for usage in usages if (" " in usage) == bool(argument)] or usages
    return fitting[0].split()[0] if fitting else ""


def take_filters(text: str, names: Collection[str]) -> tuple[str, Filters]:
    """The text without its filters of these names, and those."""
    filters = []

    def take(found: re.Match[str]) -> str:
        if found[1].lower().lstrip("-") not in names:
            return found[0]
        filters.append((found[1].lower(), found[2] or found[3]))
        return ""

    return " ".join(_FILTER.sub(take, text).split()), tuple(filters)


def spell_filter(name: str, value: str) -> str:
    return f'{name}:"{value}"' if " " in value else f"{name}:{value}"


def help_lines(keys: dict[str, str]) -> list[str]:
    return [*(f"{usage:20}{meaning}" for usage, meaning in (keys | COMMANDS).items()), "", SYNTAX]
