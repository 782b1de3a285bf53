"""What a data folder holds."""

from dataclasses import dataclass

from crawler import seeds
from orbseek.config import Location, load
from store.generations import Generation, live_name
from store.pages import PageStore


@dataclass(frozen=True)
class Status:
    data: str
    seeds: list[seeds.SeedStatus]
    stored: int
    queued: int
    indexed: int = 0
    generation: str | None = None
    built: str | None = None
    index_bytes: int = 0


def status(data: Location = None, *, config: Location = None) -> Status:
    """The seeds, the stored pages and the live generation."""
    folder = load(data, config).folder
    with PageStore(folder) as store:
        crawl = seeds.status(store)
    known = str(folder.path), crawl.seeds, crawl.stored, crawl.queued
    if live_name(folder) is None:
        return Status(*known)
    live = Generation.live(folder)
    return Status(*known, live.documents, live.name, live.manifest["built"], live.size)
