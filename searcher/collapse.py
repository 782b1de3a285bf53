"""One hit for each group of near-duplicates and versions."""

import numpy as np

from orbcore.versions import recency, without_version
from searcher import deadline
from searcher.hits import Hit
from searcher.query.plan import Plan
from searcher.readers.pages import Pages
from searcher.readers.terms import MATCH, numbers_of
from searcher.scoring.conditions import Matcher


def best_of_groups(hits: list[Hit], k: int, plan: Plan, pages: Pages) -> list[Hit]:
    """Up to k hits, each the best of its group."""
    taken = {other for page in plan.unwanted for other in pages.group(page) or [page]}
    kept = []
    for hit in hits:
        if hit.page not in taken:
            taken.update(pages.group(hit.page))
            kept.append(hit)
            if len(kept) == k:
                break
    return kept


def newest_versions(found: list[int], plan: Plan, pages: Pages, matcher: Matcher) -> dict[int, int]:
    """For each of these pages that has a newer version that matches as well, the newest such."""
    newer = {page: versions for page in found if (versions := _newer_versions(page, pages))}
    if not newer:
        return {}
    allowed = np.zeros(len(pages), bool)
    allowed[[version for versions in newer.values() for version in versions]] = True
    allowed = matcher.meeting(plan.conditions, allowed)
    newest = {}
    for page, versions in newer.items():
        for version in versions:
            if allowed[version] and _has_same_words(version, page, plan, matcher):
                newest[page] = version
                break
    return newest


def _newer_versions(page: int, pages: Pages) -> list[int]:
    """Newest first."""
    if not (group := pages.group(page)):
        return []
    deadline.check()
    own = pages.id(page).encode()
    unversioned = without_version(own)
    if unversioned == own:
        return []
    urls = ((pages.id(other).encode(), other) for other in group)
    versions = {other: recency(url) for url, other in urls if without_version(url) == unversioned}
    newer = [other for other in versions if versions[other] > versions[page]]
    return sorted(newer, key=versions.__getitem__, reverse=True)


def _has_same_words(version: int, page: int, plan: Plan, matcher: Matcher) -> bool:
    """Whether a version has each of the query's words that the page's own text has."""
    for clause in plan.clauses:
        deadline.check()
        if not clause.finding or any(matcher.has(n, version) for n in numbers_of(clause.matches)):
            continue
        for term, _, _, kind in MATCH.iter_unpack(clause.matches):
            if kind & clause.finding and matcher.has_in_text(term, page):
                return False
    return True
