"""Searches that a new index must still answer."""

import numpy as np

from crawler.urls import resolve
from orbcore.store.removals import Removals
from orbseek.config.rebuild import RebuildSettings
from orbseek.ops.gate.changes import Changes
from orbseek.ops.gate.losses import is_too_much
from searcher.hits import MAX_TITLE_LENGTH, Hit
from searcher.snapshot import Snapshot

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


def missed_pins(new: Snapshot, settings: RebuildSettings, removals: Removals) -> list[str]:
    missed = []
    for query, typed in settings.pinned.items():
        ids = {typed, resolve(typed, "")}
        hits = new.search(query, FIRST_HITS, correct=False)
        shown = {id for hit in hits for id in (hit.id, hit.url, *hit.copies) if id}
        if not ids & shown and not any(map(removals.covers, ids)):
            missed.append(f"The pinned query {query!r} does not find {typed}.")
    return missed


def _title(snapshot: Snapshot, page: int) -> str:
    return snapshot.pages.document(page).title.decode()[:MAX_TITLE_LENGTH]


def _hits(snapshot: Snapshot, title: str) -> list[Hit]:
    return snapshot.search(title, FIRST_HITS, correct=False, operators=False) if title else []


def _singles_out(snapshot: Snapshot, page: int) -> bool:
    title = _title(snapshot, page)
    hits = _hits(snapshot, title)
    return [hit.page for hit in hits if _title(snapshot, hit.page) == title] == [page]
