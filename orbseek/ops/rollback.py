"""Going back to an earlier generation."""

from contextlib import suppress
from dataclasses import dataclass

from orbcore.errors import DataError
from orbcore.store import generations, history
from orbcore.store.crawl_records import Departure
from orbcore.store.crawldb import CrawlDb
from orbcore.store.generations import Generation
from orbcore.store.pages import PageStore
from orbseek.config import Location, load
from orbseek.ops.gate import GateState
from orbseek.ops.remove import hide_withdrawn
from searcher.readers.pages import Pages


@dataclass(frozen=True)
class RollbackReport:
    generation: str
    documents: int
    built: str
    rejected: list[str]


def rollback(
    data: Location = None, *, config: Location = None, to: str | int | None = None
) -> RollbackReport:
    """Make the previous generation live, or any that is kept. The later ones count as rejected."""
    folder = load(data, config).folder
    folder.require()
    with history.recording(folder, "rollback") as run:
        kept, live = generations.names(folder), generations.live_name(folder)
        earlier = kept[: kept.index(live)] if live in kept else kept
        name = next(reversed(earlier), "") if to is None else str(to).zfill(6)
        if name not in kept:
            wanted = "earlier generation" if to is None else f"generation {to}"
            raise DataError(
                f"{folder.path} has no {wanted}. "
                + (f"It keeps: {', '.join(kept)}." if kept else "Nothing has been built.")
            )
        chosen = Generation(folder, name)
        chosen.verify()
        rejected = kept[kept.index(name) + 1 :]
        hide_withdrawn(folder, _withdrawn(chosen))
        generations.switch(folder, name, *rejected)
        GateState().write(folder)
        run.detail = f"Generation {name} is live."
    return RollbackReport(name, chosen.documents, chosen.manifest["built"], rejected)


def _withdrawn(generation: Generation) -> list[str]:
    """Its pages that their sites have withdrawn since."""
    pages = Pages(generation)
    # A damaged page store must not stand in the way.
    with suppress(DataError), PageStore(generation.folder) as store, store.transaction() as txn:
        crawldb = CrawlDb(store, txn)
        if crawldb.count("left"):
            ids = map(pages.id, range(len(pages)))
            return [id for id in ids if crawldb.last_departure(id) is Departure.WITHDRAWN]
    return []
