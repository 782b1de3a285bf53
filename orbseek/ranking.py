"""What the live index says of links and of words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import ranker
from orbseek.config import Location, load
from orbseek.index import Index
from ranker import graph
from ranker.citations import sites_of
from ranker.settings import RankSettings
from searcher import vocabulary
from searcher.scoring.plain import best
from searcher.snapshot import Snapshot
from store.errors import SettingsError
from store.layout import Array

MEASURES = ("pagerank", "authority", "hub", "salsa", "inlinks")


@dataclass(frozen=True)
class RankedPage:
    id: str
    score: float
    title: str
    times_n: float | None  # PageRank on Brin and Page's scale


@dataclass(frozen=True)
class RankedSite:
    site: str
    h_index: int
    g_index: int
    pages: int
    citations: int


@dataclass(frozen=True)
class Ranking:
    by: str
    documents: int  # in the graph that was ranked
    links: int
    pages: list[RankedPage] = field(default_factory=list)
    sites: list[RankedSite] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def rank(
    data: Location = None,
    *,
    config: Location = None,
    by: str = "pagerank",
    k: int = 10,
    query: str | None = None,
    hits: int = 200,
    sites: bool = False,
    damping: float | None = None,
    trusted: Sequence[str] = (),
    unweighted: bool = False,
) -> Ranking:
    """The top k pages by their links, or the top sites by h-index. With a query, only its best
    `hits` and the pages linked to and from them take part."""
    if by not in MEASURES:
        raise SettingsError(f"Pages cannot be ranked by {by!r}. Use one of: {', '.join(MEASURES)}.")
    if min(k, hits) < 1 or not 0 <= (damping or 0) <= 0.99:
        raise SettingsError("-k and --hits must be at least 1, and --damping from 0 to 0.99.")
    if (damping is not None or trusted) and (sites or by != "pagerank"):
        raise SettingsError("--damping and --trust are for ranking pages by PageRank.")
    loaded = load(data, config)
    snapshot = Index(loaded, compiled=False).snapshot()
    links, chosen = graph.links_of(snapshot.generation, not unweighted), ~snapshot.removed
    if query is not None:
        chosen &= graph.neighbourhood(links, [hit.page for hit in snapshot.search(query, hits)])
    pages = np.flatnonzero(chosen)
    links = links if chosen.all() else links[pages][:, pages]
    ranking = Ranking("h-index" if sites else by, len(pages), links.nnz)
    if not len(pages):
        return ranking
    if sites:
        return replace(ranking, sites=_sites(snapshot, pages, links)[:k])

    if by == "pagerank":
        built = graph.built_with(snapshot.generation)
        settings = built if loaded.rank == RankSettings() else loaded.rank
        named = [snapshot.pages.id(snapshot.page(id)) for id in _several(trusted)]
        walk = settings.damping if damping is None else damping, tuple(named or settings.trusted)
        stored = chosen.all() and not unweighted and walk == (built.damping, built.trusted)
        find = _finder(snapshot, pages)
        ranking.notices.extend(
            f"{id} is trusted, but absent." for id in walk[1] if find(id) is None
        )
        scores = (
            snapshot.generation["pagerank"]
            if stored
            else ranker.pagerank(
                links, walk[0], graph.TOLERANCE, graph.trusted_pages(walk[1], find)
            )
        )
    else:
        scores = _scores(by, links)
    for place in best(scores.astype(np.float32), k).tolist():  # rounded, so that ties go by id
        page, score = int(pages[place]), scores[place].item()
        title = snapshot.pages.document(page).title.decode()
        times_n = score * len(pages) if by == "pagerank" else None
        ranking.pages.append(RankedPage(snapshot.pages.id(page), score, title, times_n))
    return ranking


def _several(given: str | Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def _finder(snapshot: Snapshot, pages: Array) -> graph.Find:
    def find(id: str) -> int | None:
        page = snapshot.pages.find(id)
        return int(np.searchsorted(pages, page)) if page is not None and page in pages else None

    return find


def _scores(by: str, links: Any) -> Array:
    if by == "inlinks":
        return np.bincount(links.indices, minlength=links.shape[0])
    return ranker.salsa(links) if by == "salsa" else ranker.hits(links)[by == "hub"]


def _sites(snapshot: Snapshot, pages: Array, links: Any) -> list[RankedSite]:
    """A citation is a link of full weight: those of a site's template are left out."""
    cited = np.bincount(links.indices[links.data == 1], minlength=len(pages))
    arrays = snapshot.generation.arrays
    text, edges = ("urls", "url_offsets") if "urls" in arrays else ("ids", "id_offsets")
    spans = zip(arrays[edges][pages].tolist(), arrays[edges][pages + 1].tolist(), strict=True)
    urls = [str(arrays[text].data[start:end], "utf-8") for start, end in spans]
    counts: dict[str, list[int]] = {}
    for site, count in zip(sites_of(urls), cited.tolist(), strict=True):
        counts.setdefault(site, []).append(count)
    sites = [
        RankedSite(site, ranker.h_index(own), ranker.g_index(own), len(own), sum(own))
        for site, own in counts.items()
    ]
    return sorted(sites, key=lambda one: (-one.h_index, -one.g_index, -one.citations, one.site))


@dataclass(frozen=True)
class TermsReport:
    documents: int
    terms: list[vocabulary.TermReport]
    band: vocabulary.Band | None = None
    unknown: list[str] = field(default_factory=list)  # words that no page has


def terms(
    words: str | Sequence[str] = (),
    data: Location = None,
    *,
    config: Location = None,
    page: str | None = None,
    k: int = 10,
) -> TermsReport:
    """The figures of some words, or of a page's top k terms, or of those words in that page.
    With neither, Luhn's band and its k commonest words."""
    if k < 1:
        raise SettingsError(f"-k must be at least 1, not {k}.")
    snapshot = Index(load(data, config), compiled=False).snapshot()
    documents, typed = snapshot.generation.documents, " ".join(_several(words)).split()
    number = None if page is None else snapshot.page(page)
    if typed:
        found = {word: vocabulary.of_words(snapshot, word, k, number) for word in typed}
        unknown = [word for word in found if not found[word]]
        return TermsReport(documents, [one for own in found.values() for one in own], None, unknown)
    if number is not None:
        return TermsReport(documents, vocabulary.of_page(snapshot, number, k))
    band, commonest = vocabulary.band(snapshot, k)
    return TermsReport(documents, commonest, band)
