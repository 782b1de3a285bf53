"""Searches that a new index must still answer."""

from typing import NamedTuple

import numpy as np

from crawler.urls import resolve
from orbcore.secrets import without_secrets
from orbcore.store.crawldb import CrawlDb
from orbseek.config.rebuild import RebuildSettings
from orbseek.ops.gate.changes import Changes
from orbseek.ops.gate.losses import is_too_much
from searcher.hits import Hit
from searcher.snapshot import Snapshot
from searcher.snippets.outlines import MAX_TITLE_LENGTH

FIRST_HITS = 10
MAX_LOST_TITLES = 0.3
# If the unchanged pages that are tried first are all found, the index itself works.
ENOUGH_UNCHANGED = 3


def lost_titles(
    changes: Changes, old: Snapshot, new: Snapshot, settings: RebuildSettings
) -> list[str]:
    """A page is lost if its title singled it out, and now neither that nor its new title does.
    So pages that share a title, or have none, are not judged."""
    staying = np.flatnonzero(~changes.removed & ~old.removed)
    size = min(settings.title_sample, len(staying))
    lost: list[str] = []
    judged, unchanged_found = size, 0
    for page in staying[np.linspace(0, len(staying) - 1, size, dtype=int)].tolist():
        is_unchanged = not changes.outdated[page]
        if is_unchanged and unchanged_found >= ENOUGH_UNCHANGED and not lost:
            continue
        id, title = old.pages.id(page), _title(old, page)
        if any(hit.id == id or _title(new, hit.page) == title for hit in _hits(new, title)):
            unchanged_found += is_unchanged
        elif not _singles_out(old, page):
            judged -= 1
        elif not _singles_out(new, new.page(id)):
            lost.append(id)
    if not is_too_much(len(lost), judged, MAX_LOST_TITLES, judged):
        return []
    return [
        f"{len(lost)} of {judged} sampled pages would no longer be found by their titles, "
        f"such as {lost[0]}."
    ]


class Pin(NamedTuple):
    query: str
    id: str  # of its page, wherever that has moved
    ids: set[str]  # any of these will do

    @property
    def text(self) -> str:
        return f"The pinned query {self.query!r} does not find {self.id}."

    def is_missed_by(self, snapshot: Snapshot) -> bool:
        hits = snapshot.search(self.query, FIRST_HITS, correct=False)
        return self.ids.isdisjoint(id for hit in hits for id in (hit.id, hit.url, *hit.copies))


def missed_pins(new: Snapshot, settings: RebuildSettings, crawldb: CrawlDb) -> list[Pin]:
    pins = []
    for query, typed in settings.pinned.items():
        id = without_secrets(resolve(typed, "")) or typed
        moved_to = crawldb.destination(id) if id else id
        pins.append(Pin(query, moved_to, {typed, id, moved_to}))
    return [pin for pin in pins if pin.is_missed_by(new)]


def _title(snapshot: Snapshot, page: int) -> str:
    return snapshot.pages.document(page).title.decode()[:MAX_TITLE_LENGTH]


def _hits(snapshot: Snapshot, title: str) -> list[Hit]:
    return snapshot.search(title, FIRST_HITS, correct=False, operators=False) if title else []


def _singles_out(snapshot: Snapshot, page: int) -> bool:
    title = _title(snapshot, page)
    hits = _hits(snapshot, title)
    return [hit.page for hit in hits if _title(snapshot, hit.page) == title] == [page]
