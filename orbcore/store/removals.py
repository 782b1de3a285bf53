"""What the operator has banned: removals.json in the data folder, replaced whole.

    {"ids": ["https://example.org/a"], "prefixes": ["https://example.org/private"]}

It stands outside the page store and the generations, so that it holds for every crawl, and for
every generation that a rollback can reach.
"""

import json
from dataclasses import dataclass
from typing import Self

from orbcore.errors import DataError
from orbcore.store.folder import DataFolder, replace_file


@dataclass(frozen=True)
class Removals:
    ids: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()

    @classmethod
    def read(cls, folder: DataFolder) -> Self:
        try:
            saved = json.loads(folder.removals.read_bytes())
            return cls(frozenset(map(str, saved["ids"])), tuple(map(str, saved["prefixes"])))
        except (FileNotFoundError, NotADirectoryError):
            return cls()
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(
                f"{folder.removals}, the list of removed pages, is damaged ({error}). "
                "Restore it from a backup, or delete it and run `orbseek remove` again."
            ) from error

    def write(self, folder: DataFolder) -> None:
        saved = {"ids": sorted(self.ids), "prefixes": sorted(self.prefixes)}
        replace_file(folder.removals, json.dumps(saved, indent=1))

    def __bool__(self) -> bool:
        return bool(self.ids or self.prefixes)

    def covers(self, id: str) -> bool:
        """The prefix `/docs` covers `/docs`, `/docs/a` and `/docs?a`, but not `/docs2`."""
        return id in self.ids or (
            id.startswith(self.prefixes)
            and any(
                id.startswith(prefix) and (prefix.endswith("/") or id[len(prefix) :][:1] in "/?#")
                for prefix in self.prefixes
            )
        )
