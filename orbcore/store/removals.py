"""The pages that must not be shown: removals.json in the data folder, replaced whole.

    {"ids": ["https://example.org/a"], "prefixes": ["https://example.org/private"],
     "known": {"https://example.org/a": {"aliases": [], "fingerprints": [], "entries": []}},
     "withdrawn": ["https://example.org/b"]}

It is outside the page store and the generations, so that it holds for every crawl, and for every
generation that a rollback can reach.
"""

import re
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import Self
from urllib.parse import unquote

import msgspec

from orbcore.errors import DataError
from orbcore.store.folder import DataFolder, replace_file

_WEB_URL = re.compile(r"https?://(?:www\.)?([^?#]*)([^#]*)", re.IGNORECASE)
_AFTER_PREFIX = ("", "/", "?", "#")


@dataclass(frozen=True)
class Known:
    """What the data folder knew of a ban's pages when they were removed."""

    aliases: tuple[str, ...] = ()  # their other ids: duplicates, redirects and other spellings
    fingerprints: tuple[str, ...] = ()  # by which a crawl knows them at a new URL, in hex
    entries: tuple[str, ...] = ()  # other pages that were found through them, and must not be lost

    def __or__(self, other: Known) -> Known:
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Known(*(tuple(sorted({*mine, *others})) for mine, others in pairs))


@dataclass(frozen=True)
class Removals:
    ids: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()
    known: dict[str, Known] = field(default_factory=dict)  # by id or prefix
    # Not bans: pages that their sites have withdrawn, hidden while an older index stays live.
    withdrawn: tuple[str, ...] = ()

    @classmethod
    def read(cls, folder: DataFolder) -> Self:
        try:
            return msgspec.json.decode(folder.removals.read_bytes(), type=cls)
        except FileNotFoundError, NotADirectoryError:
            return cls()
        except ValueError as error:
            raise DataError(
                f"{folder.removals}, the list of removed pages, is damaged ({error}). "
                "Restore it from a backup, or delete it and run `orbseek remove` again."
            ) from error

    def write(self, folder: DataFolder) -> None:
        saved = msgspec.json.encode(self, order="deterministic")
        replace_file(folder.removals, msgspec.json.format(saved, indent=1).decode())

    def __bool__(self) -> bool:
        """Whether anything is banned."""
        return bool(self.ids or self.prefixes)

    @cached_property
    def banned_ids(self) -> frozenset[str]:
        return self.ids.union(*(known.aliases for known in self.known.values()))

    @cached_property
    def fingerprints(self) -> frozenset[bytes]:
        each = (one for known in self.known.values() for one in known.fingerprints)
        return frozenset(map(bytes.fromhex, each))

    def covers(self, id: str) -> bool:
        return self.ban_of(id) is not None

    def covers_all_under(self, id: str) -> bool:
        return self._prefix_of(page_key(id)) is not None

    def ban_of(self, id: str) -> str | None:
        """The banned id or prefix that covers an id."""
        if not self:
            return None
        key = page_key(id)
        return self._keys.get(key) or self._prefix_of(key)

    def names_exactly(self, id: str) -> bool:
        """Whether it is covered as the ban is spelt, so that it is found among sorted ids."""
        return id in self.ids or (id.startswith(self.prefixes) and self.covers_all_under(id))

    def _prefix_of(self, key: str) -> str | None:
        """The prefix `/docs` covers `/docs`, `/docs/a` and `/docs?a`, but not `/docs2`."""
        if key.startswith(self._prefix_keys):
            for prefix, start in zip(self.prefixes, self._prefix_keys, strict=True):
                rest = key[len(start) :]
                if key.startswith(start) and (start.endswith("/") or rest[:1] in _AFTER_PREFIX):
                    return prefix
        return None

    @cached_property
    def _keys(self) -> dict[str, str]:
        aliases = {page_key(id): ban for ban, known in self.known.items() for id in known.aliases}
        return aliases | {page_key(id): id for id in self.ids}

    @cached_property
    def _prefix_keys(self) -> tuple[str, ...]:
        return tuple(map(page_key, self.prefixes))


def page_key(id: str) -> str:
    """The same for URLs that differ in their scheme, "www.", escapes or a last slash."""
    if url := _WEB_URL.match(id):
        return "//" + unquote(url[1].rstrip("/") + url[2], errors="surrogateescape")
    return id
