"""Pages and text that a build would lose, overall and by host."""

import numpy as np

from orbcore.store.crawldb import CrawlDb
from orbcore.store.documents import HEADER
from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from orbseek.config import Config
from orbseek.config.rebuild import RebuildSettings
from orbseek.ops.gate.changes import Changes
from orbseek.ops.gate.state import Amount, GateState
from searcher.readers.pages import Pages

SLACK = 2  # pages' worth that may always go: on a small site, one page is a large share
MAX_HOSTS = 20  # the small hosts of a broad crawl come and go
ALL = "*"  # in place of a host


def is_too_much(lost: float, had: float, share: float, pages: int) -> bool:
    """Whether a loss is more than this share of what so many pages had."""
    return lost > had * (share + SLACK / max(pages, 1))


def losses(
    changes: Changes,
    counted: Array,
    old: Pages,
    new: Pages,
    crawldb: CrawlDb,
    state: GateState,
    config: Config,
) -> tuple[list[str], dict[str, Amount]]:
    """What is lost of the `counted` pages of the live index: the shortfalls, and all amounts."""
    counted, unclaimed = counted.copy(), changes.added.copy()
    # A page has moved if it redirects to a new page that no other has moved to.
    for page in np.flatnonzero(changes.removed & counted).tolist():
        id = old.id(page)
        moved_to = None if (target := crawldb.destination(id)) == id else new.find(target)
        if moved_to is not None and unclaimed[moved_to]:
            counted[page] = unclaimed[moved_to] = False
    if not counted.any():
        return [], {}
    old_text, new_text = _text(changes.old)[counted], _text(changes.new)
    # One huge page must not stand for the whole site.
    longest = np.quantile(old_text[:: len(old_text) // 10_000 + 1], 0.9, method="lower")
    had = _by_host(changes.old, changes.old["sites"][counted], np.minimum(old_text, longest))
    has = _by_host(changes.new, changes.new["sites"], np.minimum(new_text, longest))
    hosts = sorted(had, key=lambda host: -had[host][0])[:MAX_HOSTS]
    is_one_host = len(had.keys() | has.keys()) == 1
    had[ALL], has[ALL] = np.sum([*had.values()], 0), np.sum([*has.values()], 0)

    shortfalls, net = [], {}
    for host in ALL, *hosts:
        before, after = had[host], has.get(host, np.zeros(2, int))
        net[host] = tuple((before - after).tolist())
        if host == ALL or not is_one_host:
            earlier = state.since_best(host)
            shortfalls += _shortfall(host, before, after, config.rebuild, "") or (
                # A build that loses nothing is not refused for what others lost.
                _shortfall(host, before + earlier, after, config.rebuild, " in a few builds")
                if max(net[host]) > 0
                else []
            )
    return shortfalls, net


def _shortfall(
    host: str, before: Array, after: Array, settings: RebuildSettings, when: str
) -> list[str]:
    subject = "The index" if host == ALL else host or "The collection without URLs"
    (pages, text), (pages_left, text_left) = before.tolist(), after.tolist()
    if is_too_much(pages - pages_left, pages, settings.max_page_loss, pages):
        return [f"{subject} would go from {pages:,} pages to {pages_left:,}{when}."]
    if is_too_much(text - text_left, text, settings.max_text_loss, pages):
        return [f"{subject} would lose {1 - text_left / text:.0%} of its text{when}."]
    return []


def _text(generation: Generation) -> Array:
    """Each page's bytes as stored, which no setting of the index can change."""
    stored = np.diff(generation["text_offsets"]).astype(np.int64)
    return stored - np.diff(generation["id_offsets"]) - HEADER.size


def _by_host(generation: Generation, sites: Array, text: Array) -> dict[str, Array]:
    """Each host's pages and text."""
    totals = np.stack([np.bincount(sites), np.bincount(sites, text).astype(np.int64)], axis=1)
    return dict(zip(generation.manifest["sites"], totals, strict=False))
