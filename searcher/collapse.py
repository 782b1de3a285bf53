"""One hit for each group of near-duplicates and versions."""

import numpy as np

from orbcore.versions import recency, without_version
from searcher.hits import Hit
from searcher.query.plan import Plan
from searcher.readers.pages import Pages
from searcher.readers.terms import MATCH
from searcher.scoring.conditions import Matcher


def collapse(hits: list[Hit], k: int, plan: Plan, pages: Pages, matcher: Matcher) -> list[Hit]:
    """Up to k hits: each group's best, shown as its newest version that matches as well."""
    taken = {other for page in plan.unwanted for other in pages.group(page) or [page]}
    kept = []
    for hit in hits:
        if hit.page not in taken:
            if group := pages.group(hit.page):
                taken.update(group)
                hit.page = _newest(hit.page, group, plan, pages, matcher)
                hit.id = pages.id(hit.page)
            kept.append(hit)
            if len(kept) == k:
                break
    return kept


def _newest(page: int, group: list[int], plan: Plan, pages: Pages, matcher: Matcher) -> int:
    own = pages.id(page).encode()
    place = without_version(own)
    if place == own:
        return page
    urls = ((pages.id(other).encode(), other) for other in group)
    versions = {other: recency(url) for url, other in urls if without_version(url) == place}
    newer = {other: age for other, age in versions.items() if age > versions[page]}
    if not newer:
        return page
    fit = np.zeros(len(pages), bool)
    fit[list(newer)] = True
    for clause in plan.clauses:
        for term, _, _, kind in MATCH.iter_unpack(clause.matches):
            if kind & clause.finding and matcher.has_in_text(term, page):
                fit &= matcher.having(clause.matches)
    choices = np.flatnonzero(matcher.meeting(plan.conditions, fit)).tolist()
    return max(choices, key=newer.__getitem__, default=page)
