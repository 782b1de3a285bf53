"""Ranks the live index's pages or sites by their links."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import ranker
from orbcore.errors import SettingsError
from orbcore.store.layout import Array
from orbseek.api.index import Index
from orbseek.config import Location, Several, load, several
from ranker import graph
from ranker.citations import sites_of
from ranker.settings import RankSettings
from searcher.scoring.exhaustive import best
from searcher.snapshot import Snapshot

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
    trusted: Several = (),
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
        if damping is not None:
            settings = replace(settings, damping=damping)
        if named := [snapshot.pages.id(snapshot.page(id)) for id in several(trusted)]:
            settings = replace(settings, trusted=tuple(named))
        find = _finder(snapshot, pages)
        absent = [id for id in settings.trusted if find(id) is None]
        ranking.notices.extend(f"{id} is trusted, but absent." for id in absent)
        if settings == built and chosen.all() and not unweighted:
            scores = snapshot.generation["pagerank"]
        else:
            scores = graph.ranks_of(links, settings, find)
    else:
        scores = _scores(by, links)
    for place in best(scores.astype(np.float32), k).tolist():  # rounded, so that ties go by id
        page, score = int(pages[place]), scores[place].item()
        title = snapshot.pages.document(page).title.decode()
        times_n = score * len(pages) if by == "pagerank" else None
        ranking.pages.append(RankedPage(snapshot.pages.id(page), score, title, times_n))
    return ranking


def _finder(snapshot: Snapshot, pages: Array) -> graph.Find:
    def find(id: str) -> int | None:
        page = snapshot.pages.find(id)
        return int(np.searchsorted(pages, page)) if page is not None and page in pages else None

    return find


def _scores(by: str, links: Any) -> Array:
    if by == "inlinks":
        return np.bincount(links.indices, minlength=links.shape[0])
    if by == "salsa":
        return ranker.salsa(links)
    authorities, hubs = ranker.hits(links)
    return hubs if by == "hub" else authorities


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
