"""What lets several indexes rank and count as one, besides their pooled term statistics."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from orbcore.store.layout import Array
from searcher.query.plan import Plan, Rivals
from searcher.query.tree import Without
from searcher.rescoring.signals import TITLE_MATCH

if TYPE_CHECKING:
    from searcher.snapshot import Snapshot


class Overlap(NamedTuple):
    """The URLs that two indexes both have."""

    first: int
    second: int
    first_pages: Array
    second_pages: Array


def overlaps_of(snapshots: Sequence[Snapshot]) -> list[Overlap]:
    """Other ids are not compared: two imports may well both have a document 1."""
    sites = [{*snapshot.generation.manifest["sites"]} - {""} for snapshot in snapshots]
    shared = {site for site, count in Counter(chain(*sites)).items() if count > 1}
    holders: dict[str, list[tuple[int, int]]] = {}  # of each URL: an index, and its page there
    pairs: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for second, snapshot in enumerate(snapshots):
        pages = snapshot.pages
        for page in {page for site in sites[second] & shared for page in pages.starting(site)}:
            earlier = holders.setdefault(pages.id(page), [])
            for first, first_page in earlier:
                pairs.setdefault((second, first), []).append((first_page, page))
            earlier.append((second, page))
    return [
        Overlap(first, second, *np.array(pairs[second, first]).T) for second, first in sorted(pairs)
    ]


def drop_repeats(snapshots: Sequence[Snapshot], plans: list[Plan], overlaps: list[Overlap]) -> None:
    """Rule out each page, with its copies, whose URL matches in an earlier index."""
    for first, second, first_pages, second_pages in overlaps:
        repeats = second_pages[snapshots[first].matches(plans[first]).mask[first_pages]]
        repeated = np.zeros_like(snapshots[second].removed)
        repeated[repeats] = True
        if len(leaders := snapshots[second].generation["groups"]):
            repeated |= np.isin(leaders, leaders[repeated]) & (leaders >= 0)
        for wording in plans[second], *plans[second].alternatives:
            wording.conditions = [*wording.conditions, Without(repeated)]


def share_rivals(snapshots: Sequence[Snapshot], plans: list[Plan]) -> None:
    """The second stage measures a page against the best of all, which another index may hold."""
    if not all(plan.both_words for plan in plans):  # one of the words names a site
        for plan in plans:
            plan.both_words = ()
    by_text: dict[str, list[tuple[Snapshot, Plan]]] = {}
    for snapshot, plan in zip(snapshots, plans, strict=True):
        for wording in plan, *plan.alternatives:
            by_text.setdefault(wording.text, []).append((snapshot, wording))
    depth = max(snapshot.rescorer.depth for snapshot in snapshots) or 1
    for wordings in by_text.values():
        tops = [snapshot.scorer.top(wording, depth) for snapshot, wording in wordings]
        scores = np.sort(np.concatenate([top.scores for top in tops]))[::-1].tolist()
        rivals = Rivals(scores, score=max(scores, default=0.0))
        for (snapshot, wording), top in zip(wordings, tops, strict=True):
            wording.rivals = rivals
            if rescored := snapshot.rescorer.rescore(wording, top):
                rivals.title_match = max(rivals.title_match, rescored.signals[:, TITLE_MATCH].max())
                rivals.score = max(rivals.score, rescored.scores.max())
