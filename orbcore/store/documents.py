"""A document: the text and links of one page, as the page store keeps them.

A packed document is one little-endian u32 for each field's length, then the fields, in the order
of `Document`. Being flat, a whole batch of them can be read by compiled code as it lies.
"""

import json
import struct
from enum import IntEnum
from io import BytesIO
from typing import NamedTuple, Self

from orbcore.store.display import DisplayRules
from orbcore.store.metadata import Metadata


class Role(IntEnum):
    """What a block of text is. A block's byte is its role, plus any of the flags below."""

    BODY = 0
    H1 = 1
    H2 = 2
    H3 = 3
    H4 = 4
    H5 = 5
    H6 = 6
    TERM = 7  # the term that a definition list defines
    CODE = 8  # preformatted
    DESCRIPTION = 9  # what the page says that it is about; always flagged TEMPLATE or ASIDE


ROLE_BITS = 0x0F
WITHOUT_FLAGS = bytes(byte & ROLE_BITS for byte in range(256))  # for `roles.translate`
MAIN = 0x10  # inside what the markup calls the main content or an article
NAVIGATION = 0x20  # inside what the markup calls navigation, or a site's banner or footer
CONTENT = 0x40  # the operator's selectors say that this is content
TEMPLATE = 0x80  # they say that it is template; in a generation, the build found that it is
# Both together mark what is searched at a low weight, but is otherwise treated as template:
# alt text, descriptions, keywords, and what surrounds the article of a page with no known template.
ASIDE = CONTENT | TEMPLATE
_ASIDES = bytes([ASIDE, ASIDE | Role.DESCRIPTION])

# The flag of a link that passes no rank and no anchor text.
NOFOLLOW = 1


class Declaration(IntEnum):
    """The lines of a document's `declarations`. Empty ones at the end are left out."""

    LANGUAGE = 0  # such as pt-BR
    DISPLAY_RULES = 1
    METADATA = 2  # a JSON object
    # Two bytes for each block that the page shows, each a space plus a depth in its tree: that of
    # the innermost element that also holds the block before, and of the innermost that is named as
    # clutter, or 0. `indexer.corpus.articles` reads them.
    NESTING = 3
    STRUCTURE = 4  # its lists, tables and code: see `orbcore.store.structure`


_LINES = len(Declaration)
MAX_DEPTH = 94  # so that it is printable


class Document(NamedTuple):
    """All text is valid UTF-8, and offsets count bytes of `text`."""

    id: bytes
    url: bytes = b""  # empty where it is the same as an http(s) id, or there is none
    title: bytes = b""
    declarations: bytes = b""  # up to five lines: see `Declaration`
    text: bytes = b""  # blocks, each ended by \n; \r breaks a line inside a block
    roles: bytes = b""  # a byte for each block; with none, `text` is plain text of any shape
    fragments: bytes = b""  # the names that a #fragment can point at, each ended by \n
    fragment_offsets: bytes = b""  # a u32 for each: where its element starts, ascending
    targets: bytes = b""  # the distinct ids that it links to, each ended by \n
    links: bytes = b""  # four u32 for each link: target's index, anchor start, anchor end, flags

    @property
    def language(self) -> bytes:
        return self._declarations()[Declaration.LANGUAGE]

    @property
    def display_rules(self) -> DisplayRules:
        return DisplayRules.parse(self._declarations()[Declaration.DISPLAY_RULES].decode())

    @property
    def metadata(self) -> Metadata:
        line = self._declarations()[Declaration.METADATA]
        return json.loads(line) if line else {}

    @property
    def nesting(self) -> str:
        return self._declarations()[Declaration.NESTING].decode()

    @property
    def structure(self) -> str:
        return self._declarations()[Declaration.STRUCTURE].decode()

    @property
    def visible_text(self) -> bytes:
        """Its text, less the alt text, description and keywords that end it."""
        end = len(self.text)
        for _ in self.roles[len(self.roles.rstrip(_ASIDES)) :]:
            end = self.text.rfind(b"\n", 0, end - 1) + 1
        return self.text[:end]

    def with_display_rules(self, rules: DisplayRules) -> Self:
        return self._declaring(Declaration.DISPLAY_RULES, str(rules) if any(rules) else "")

    def with_metadata(self, added: Metadata) -> Self:
        """The added fields replace those of the same name, and an empty one removes it."""
        if not added:
            return self
        kept = {
            key: value for key, value in (self.metadata | added).items() if value not in ("", [])
        }
        return self._declaring(Declaration.METADATA, _as_line(kept))

    def with_nesting(self, nesting: str) -> Self:
        is_sound = nesting.isascii() and nesting.isprintable() and len(nesting) % 2 == 0
        if not is_sound or len(nesting) > 2 * len(self.roles):
            raise ValueError('its "nesting" does not fit its blocks; if you edit those, drop it')
        return self._declaring(Declaration.NESTING, nesting)

    def with_structure(self, structure: str) -> Self:
        if not (structure.isascii() and structure.isprintable()):
            raise ValueError('its "structure" is not one that orbseek wrote; drop it')
        return self._declaring(Declaration.STRUCTURE, structure)

    def _declarations(self) -> list[bytes]:
        return (self.declarations + b"\n" * _LINES).split(b"\n", _LINES)[:_LINES]

    def _declaring(self, which: Declaration, line: str) -> Self:
        lines = self._declarations()
        lines[which] = line.encode(errors="replace")
        return self._replace(declarations=b"\n".join(lines).rstrip(b"\n"))

    def pack(self) -> bytes:
        return b"".join((HEADER.pack(*map(len, self)), *self))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        read = BytesIO(packed).read
        return cls._make(map(read, HEADER.unpack(read(HEADER.size))))


def declarations(
    language: str, metadata: Metadata, nesting: bytes, structure: bytes = b""
) -> bytes:
    lines = language.encode(), b"", _as_line(metadata).encode(), nesting, structure
    return b"\n".join(lines).rstrip(b"\n")


def _as_line(metadata: Metadata) -> str:
    return _encode(metadata) if metadata else ""


_encode = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode
HEADER = struct.Struct(f"<{len(Document._fields)}I")
