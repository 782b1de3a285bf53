"""One hit for each group of near-duplicates, versions and translations."""

import re
from collections import Counter
from math import log

import numpy as np

from indexer.analysis.terms import analysed_as
from orbcore.versions import recency, without_version
from searcher import deadline
from searcher.query.analysis import Analyser
from searcher.query.plan import Plan
from searcher.readers.pages import Pages
from searcher.readers.terms import MATCH
from searcher.scoring.conditions import Matcher

# In telling a query's language: a word's share of a language's pages is taken to lie between these.
UNSEEN, COMMON = 0.001, 0.05
ENGLISH_ODDS, MAX_WORDS_WEIGHED = 30, 20


def best_of_groups(found: list[int], k: int, plan: Plan, pages: Pages) -> list[int]:
    """Up to k of these pages, each the first of its group."""
    groups, kept = pages.groups, []
    taken = {groups[page][0] if page in groups else page for page in plan.unwanted}
    for page in found:
        if (leader := groups[page][0] if page in groups else page) not in taken:
            taken.add(leader)
            kept.append(page)
            if len(kept) == k:
                break
    return kept


def translations(
    found: list[int], plan: Plan, pages: Pages, matcher: Matcher, analyser: Analyser
) -> dict[int, int]:
    """For each of these pages that is not in the query's language, a translation that is, if that
    matches as well."""
    if len(pages.language_sizes) < 2:
        return {}
    language = _language_of(plan, pages, analyser)
    named = re.compile(rf"[/.=]{re.escape(language)}\b", re.IGNORECASE).search
    own = {}
    for page in found:
        if (group := pages.group(page)) and not (
            pages.language(page) == language and named(pages.id(page))
        ):
            others = [other for other in group if pages.language(other) == language]
            # A site may serve untranslated text under every language's folder.
            best = [other for other in others if named(pages.id(other))]
            own[page] = best if page in others else best + others
    return _first_matching(own, plan, pages, matcher)


def _language_of(plan: Plan, pages: Pages, analyser: Analyser) -> str:
    """The likeliest, by naive Bayes. English wins close calls, as other pages quote it."""
    sizes, words = pages.language_sizes, analyser.words(plan.text)[:MAX_WORDS_WEIGHED]
    counts = [{term.language: term.pages for term in analyser.terms.of(w.matches)} for w in words]
    analysed = Counter[str]()
    for language, size in sizes.items():
        analysed[analysed_as(language)] += size

    def log_odds(language: str) -> float:
        code = analysed_as(language)
        shares = (found.get(code, 0) / analysed[code] for found in counts)
        fit = sum(log(min(share, COMMON) + UNSEEN) for share in shares)
        return fit + log(sizes[language] * (ENGLISH_ODDS if language == "en" else 1))

    return max(sizes, key=log_odds)


def newest_versions(found: list[int], plan: Plan, pages: Pages, matcher: Matcher) -> dict[int, int]:
    """For each of these pages that has a newer version that matches as well, the newest such."""
    newer = {page: newer_versions(page, pages) for page in found}
    return _first_matching(newer, plan, pages, matcher)


def _first_matching(
    choices: dict[int, list[int]], plan: Plan, pages: Pages, matcher: Matcher
) -> dict[int, int]:
    if not any(choices.values()):
        return {}
    allowed = np.zeros(len(pages), bool)
    allowed[[other for others in choices.values() for other in others]] = True
    allowed = matcher.meeting(plan.conditions, allowed)
    chosen = {}
    for page, others in choices.items():
        for other in others:
            if allowed[other] and _has_same_words(other, page, plan, matcher):
                chosen[page] = other
                break
    return chosen


def newer_versions(page: int, pages: Pages) -> list[int]:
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
    pair = np.array(sorted((version, page)))
    for clause in plan.clauses:
        deadline.check()
        if not clause.finding:
            continue
        having = pair[matcher.which_have(clause.matches, pair)].tolist()
        if version in having or page not in having:
            continue
        for term, _, _, kind in MATCH.iter_unpack(clause.matches):
            if kind & clause.finding and matcher.has_in_text(term, page):
                return False
    return True
