"""What a file's reader returns, and the metadata that files' properties give."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from orbcore.dates import iso_date
from orbcore.store.metadata import AUTHOR, DESCRIPTION, MODIFIED, PUBLISHED, TAGS, Metadata

MAX_TEXT_LENGTH = 64 << 20  # characters; a small file can repeat one long text many times
MAX_PROPERTY_LENGTH = 1000

DAMAGED = "it is damaged or cut short"
ENCRYPTED = "it is encrypted; save a copy without its password"

# What programs write where nobody has filled a property in.
_PLACEHOLDER = re.compile(
    r"unknown( author)?|anonymous|unspecified|none|author|owner|admin(istrator)?|"
    r"((microsoft )?office |windows )?user|(generated (by|using) )?(python-\w+|openpyxl)|\W*",
    re.IGNORECASE,
)


class UnreadableError(ValueError):
    """Its message is the reason that the operator is given."""


@dataclass(frozen=True)
class Content:
    markup: str | None = None  # the inside of an HTML body
    text: str = ""  # of a file that has no structure, and so no markup
    title: str = ""  # as the file declares it
    metadata: Metadata = field(default_factory=dict)
    language: str = ""
    asides: Sequence[str] = ()  # searched, but never shown
    has_headline: bool = True  # its text may start with its title, as a table's does not


def joined(parts: Iterable[str]) -> str:
    size, kept = 0, []
    for part in parts:
        if (size := size + len(part)) > MAX_TEXT_LENGTH:
            raise UnreadableError(f"its text is longer than {MAX_TEXT_LENGTH >> 20} MB")
        kept.append(part)
    return "".join(kept)


def link(target: str, markup: str = "") -> str:
    return f'<a href="{escape(target)}">{markup}</a>' if target else markup


def paragraph(markup: str, level: int = 0) -> str:
    """With a level, a heading. A title is 1, so a document's own headings start at 2."""
    tag = f"h{min(level, 6)}" if level else "p"
    return f"<{tag}>{markup}</{tag}>" if markup.strip() else ""


def page(number: int, markup: str) -> str:
    return f'<div id="page={number}">{markup}</div>'


def metadata_of(properties: Mapping[str, str]) -> Metadata:
    """From properties under Dublin Core's names. Semicolons part several values."""

    def values(name: str, separators: str = "") -> list[str]:
        text = " ".join(properties.get(name, "")[:MAX_PROPERTY_LENGTH].split())
        parts = map(str.strip, re.split(separators, text) if separators else [text])
        return [part for part in dict.fromkeys(parts) if not _PLACEHOLDER.fullmatch(part)]

    return {
        PUBLISHED: iso_date(properties.get("created", "")),
        MODIFIED: iso_date(properties.get("modified", "")),
        AUTHOR: [*values("creator", ";")],
        TAGS: [*values("keywords", "[;,]")],
        DESCRIPTION: "".join(values("description") or values("subject")),
    }
