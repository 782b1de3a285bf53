"""Pages and text that a build would lose, overall and by host."""

import numpy as np

from crawler.prune import left_by_choice
from orbcore.store.documents import HEADER
from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from orbcore.store.pages import PageStore, key
from orbseek.config.rebuild import RebuildSettings
from orbseek.ops.gate.changes import Changes
from searcher.readers.pages import Pages

SLACK = 2  # pages' worth that may always go: on a small site, one page is a large share
MAX_HOSTS_SHOWN = 20  # the small hosts of a broad crawl come and go
MAX_REDIRECTS = 5


def is_too_much(lost: float, had: float, share: float, pages: int) -> bool:
    """Whether a loss is more than this share of what so many pages had."""
    return lost > had * (share + SLACK / max(pages, 1))


def losses(changes: Changes, old: Pages, new: Pages, settings: RebuildSettings) -> list[str]:
    expected = ~old.removed
    if not _shortfalls(changes, expected, settings):
        return []
    missing = np.flatnonzero(changes.removed & expected)
    unclaimed = changes.added.copy()
    with PageStore(changes.new.folder) as store:
        chosen = np.array(left_by_choice(store, map(old.id, missing.tolist())), bool)
        expected[missing[chosen]] = False
        # A page has moved if it redirects to a new page that no other has moved to.
        for page in missing[~chosen].tolist():
            heir = new.find(_destination(store, old.id(page)))
            if heir is not None and unclaimed[heir]:
                expected[page] = unclaimed[heir] = False
    return _shortfalls(changes, expected, settings)


def _shortfalls(changes: Changes, expected: Array, settings: RebuildSettings) -> list[str]:
    old, new = changes.old, changes.new
    if not expected.any():
        return []
    old_text, new_text = _text(old)[expected], _text(new)
    # One huge page must not stand for the whole site.
    longest = np.quantile(old_text[:: len(old_text) // 10_000 + 1], 0.9, method="lower")
    had = _by_host(old, old["sites"][expected], np.minimum(old_text, longest))
    has = _by_host(new, new["sites"], np.minimum(new_text, longest))

    def shortfall(subject: str, before: Array, after: Array) -> list[str]:
        (pages, text), (pages_left, text_left) = before.tolist(), after.tolist()
        if is_too_much(pages - pages_left, pages, settings.max_page_loss, pages):
            return [f"{subject} would go from {pages:,} pages to {pages_left:,}."]
        if is_too_much(text - text_left, text, settings.max_text_loss, pages):
            return [f"{subject} would lose {1 - text_left / text:.0%} of its text."]
        return []

    found = shortfall("The index", np.sum([*had.values()], 0), np.sum([*has.values()], 0))
    if len(had.keys() | has.keys()) > 1:
        for host in sorted(had, key=lambda host: -had[host][0])[:MAX_HOSTS_SHOWN]:
            subject = host or "The collection without URLs"
            found += shortfall(subject, had[host], has.get(host, np.zeros(2, int)))
    return found


def _text(generation: Generation) -> Array:
    """Each page's bytes as stored, which no setting of the index can change."""
    stored = np.diff(generation["text_offsets"]).astype(np.int64)
    return stored - np.diff(generation["id_offsets"]) - HEADER.size


def _by_host(generation: Generation, sites: Array, text: Array) -> dict[str, Array]:
    """Each host's pages and text."""
    totals = np.stack([np.bincount(sites), np.bincount(sites, text).astype(np.int64)], axis=1)
    return dict(zip(generation.manifest["sites"], totals, strict=False))


def _destination(store: PageStore, id: str) -> str:
    url = id.encode()
    with store.transaction() as txn:
        for _ in range(MAX_REDIRECTS):
            url = txn.get(key(url), url, db=store.tables["redirects"]).rpartition(b"\n")[2]
    return url.decode()
