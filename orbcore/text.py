"""Keeps crawled and typed text as text wherever it is shown."""

import re

# Control characters start escape sequences, and the direction overrides reorder what follows.
_UNPRINTABLE = re.compile("[\0-\x20\x7f-\xa0\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")
_SPACE, _COMMA = b" ,"


def printable(text: str) -> str:
    """The text on one line, with a space for each run of white space or control characters."""
    return text if text.isprintable() and "  " not in text else _UNPRINTABLE.sub(" ", text)


def printable_lines(text: str) -> str:
    """The same, but keeping lines and their indentation."""
    lines = text.expandtabs(4).splitlines()
    return "\n".join(_UNPRINTABLE.sub(lambda run: " " * len(run[0]), line) for line in lines)


def is_prose(block: bytes) -> bool:
    """Whether it reads like a sentence, and not like a label or a list of names."""
    words = block.count(_SPACE) if block.isascii() else max(block.count(_SPACE), len(block) // 10)
    return words >= 6 + 2 * block.count(_COMMA)
