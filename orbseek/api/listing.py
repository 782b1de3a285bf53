"""The named indexes."""

from dataclasses import dataclass, field
from pathlib import Path

from orbcore.errors import DataError
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbseek.config.indexes import named_folders


@dataclass(frozen=True)
class NamedIndex:
    name: str
    path: str
    pages: int = 0
    built: str | None = None
    sites: list[str] = field(default_factory=list)
    problem: str | None = None  # why it cannot be searched


def list_indexes() -> list[NamedIndex]:
    """The indexes that were made with `--index`, by name."""
    return list(map(_describe, named_folders()))


def _describe(path: Path) -> NamedIndex:
    try:
        live = Generation.live(DataFolder(path))
    except DataError as error:
        return NamedIndex(path.name, str(path), problem=str(error))
    sites = sorted(filter(None, live.manifest["sites"]))
    return NamedIndex(path.name, str(path), live.documents, live.manifest["built"], sites)
