"""What the index knows of its words: frequencies, IDF, weights, and Luhn's band."""

from dataclasses import dataclass

import numpy as np

from indexer.analysis.terms import IDENTIFIER, is_stop
from indexer.analysis.weights import is_significant
from orbcore.store.layout import Array, Field
from searcher.readers.pages import content
from searcher.readers.postings import field_counts, postings_of
from searcher.readers.terms import Term
from searcher.scoring.exhaustive import best
from searcher.snapshot import Snapshot

CURVE_POINTS = 200


@dataclass(frozen=True)
class Weight:
    """A term in a page."""

    id: str
    tf: int
    tf_idf: float
    weight: float  # in the page's vector, as the index has it


@dataclass(frozen=True)
class TermReport:
    term: str
    language: str  # none for an identifier
    word: str  # the commonest that gave it
    count: int  # in all pages
    df: int
    idf: float
    stop: bool
    pages: list[Weight]


@dataclass(frozen=True)
class Band:
    """Luhn's significant words are neither the commonest nor the rarest."""

    least_count: int
    most_count: int
    applied: bool  # the index was cut so; otherwise these are suggestions
    first_rank: int
    last_rank: int
    words: int  # in and out of it
    curve: list[tuple[int, int]]  # rank and count


def of_words(snapshot: Snapshot, text: str, k: int, page: int | None = None) -> list[TermReport]:
    """The terms of some text, each in one page, or in the k where it weighs most."""
    reports = []
    for term in _terms(snapshot, text):
        pages, postings = postings_of(snapshot.generation, term.number)
        present = ~snapshot.removed[pages]
        if present.any():
            pages, weights = pages[present], postings["weight"][present]
            chosen = pages[best(weights, k)].tolist() if page is None else [page]
            reports.append(_report(snapshot, term, chosen))
    return reports


def of_page(snapshot: Snapshot, page: int, k: int) -> list[TermReport]:
    """The k terms of a page with the highest TF-IDF, stop words aside."""
    document = snapshot.pages.document(page)
    text = " ".join([document.title.decode(), *content(document)])
    counted = snapshot.analyser.counts(text, snapshot.pages.language(page))
    reports = [_report(snapshot, term, [page]) for term, _ in counted if not is_stop(term.spelling)]
    return sorted(reports, key=lambda report: (-report.pages[0].tf_idf, report.term))[:k]


def band(snapshot: Snapshot, k: int) -> tuple[Band, list[TermReport]]:
    """The band, and its k commonest words. Where the index has no cut-offs, it leaves out the
    words that occur once, and the commonest ones, which together are half of all text."""
    generation, built = snapshot.generation, snapshot.generation.manifest["settings"]
    is_word = generation["terms"][generation["term_offsets"][:-1]] != ord(IDENTIFIER)
    counts = generation["term_counts"].astype(np.int64) * is_word
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    counts = counts[order]
    least, most = built["least_count"], built["most_count"]
    applied = bool(least or most)
    if not applied and len(counts):
        least, most = 2, max(int(counts[np.searchsorted(counts.cumsum(), counts.sum() / 2)]), 2)
    inside: Array = np.flatnonzero(is_significant(counts, least, most))
    first, last = (inside[[0, -1]] + 1).tolist() if len(inside) else (0, 0)
    ranks = np.unique(np.geomspace(1, len(counts) or 1, CURVE_POINTS).round().astype(int))
    curve = [(rank, int(counts[rank - 1])) for rank in ranks[: len(counts)].tolist()]
    terms = [snapshot.terms[number] for number in order[inside[:k]].tolist()]
    return (
        Band(least, most, applied, first, last, len(counts), curve),
        [_report(snapshot, term, []) for term in terms],
    )


def _terms(snapshot: Snapshot, text: str) -> list[Term]:
    matches = b"".join(token.matches for token in snapshot.analyser.tokens(text))
    return list({term.number: term for term in snapshot.terms.of(matches)}.values())


def _report(snapshot: Snapshot, term: Term, pages: list[int]) -> TermReport:
    generation, idf = snapshot.generation, snapshot.analyser.idf(term.pages)
    built, count = generation.manifest["settings"], int(term.occurrences)
    scale = generation.manifest["weight_unit"] * (idf if built["idf_in_pages"] else 1)
    if not is_significant(count, built["least_count"], built["most_count"]):
        scale = 0.0
    holders, postings = postings_of(generation, term.number)
    weights = []
    for page in pages:
        stored = postings["weight"][holders == page]
        counts = field_counts(generation, term.number, page) if len(stored) else np.zeros(0)
        tf = int(counts[: Field.BODY + 1].sum())
        weights.append(Weight(snapshot.pages.id(page), tf, tf * idf, scale * float(stored.sum())))
    word, stop = term.words[0] if term.words else term.name, is_stop(term.spelling)
    return TermReport(term.name, term.language, word, count, term.pages, idf, stop, weights)
