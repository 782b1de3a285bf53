"""Prints what `rank` and `terms` report."""

from dataclasses import astuple
from typing import TYPE_CHECKING

from orbseek.terminal.charts import Chart, Figure, draw, show_table
from orbseek.terminal.reports import counted

if TYPE_CHECKING:
    from orbseek.ranking import Ranking
    from orbseek.vocabulary import TermsReport
    from searcher.vocabulary import Band

LONGEST_TITLE = 50
_NAMES = {"pagerank": "PageRank", "salsa": "SALSA", "inlinks": "In-links"}


def show_ranking(ranking: "Ranking") -> None:
    print(f"{counted(ranking.documents, 'page')}, {counted(ranking.links, 'link')}\n")
    if ranking.sites:
        show_table(["Site", "h", "g", "Pages", "Citations"], map(astuple, ranking.sites))
    elif ranking.pages:
        scaled = ranking.by == "pagerank"
        titled = any(page.title for page in ranking.pages)
        name = _NAMES.get(ranking.by, ranking.by.title())
        show_table(
            [name, *["x N"] * scaled, "Page", "Title" * titled],
            [
                [
                    Figure(page.score, "," if ranking.by == "inlinks" else ".6f"),
                    *[Figure(page.times_n or 0, ",.2f")] * scaled,
                    page.id,
                    page.title[:LONGEST_TITLE],
                ]
                for page in ranking.pages
            ],
        )


def show_terms(report: "TermsReport") -> None:
    print(f"{counted(report.documents, 'page')}\n")
    if report.band and report.band.curve:
        _show_band(report.band)
    header = ["Term", "Word", "Count", "DF", "IDF"]
    mixed = len({one.language for one in report.terms} - {""}) > 1
    rows = []
    for one in report.terms:
        notes = " ".join(filter(None, [one.language * mixed, "stop word" * one.stop]))
        rows.append([one.term + f" ({notes})" * bool(notes), one.word, one.count, one.df, one.idf])
    if any(one.pages for one in report.terms):
        header += ["TF", "TF-IDF", "Weight", "Page"]
        rows = [
            [*(row if first else [""] * len(row)), page.tf, page.tf_idf, page.weight, page.id]
            for row, one in zip(rows, report.terms, strict=True)
            for page in one.pages
            for first in [page is one.pages[0]]
        ]
    if rows:
        show_table(header, rows)


def chart_of(band: "Band") -> Chart:
    edges = (band.first_rank, band.last_rank) if band.first_rank else None
    return Chart("Rank", "Occurrences", {"words": band.curve}, logarithmic=True, band=edges)


def _show_band(band: "Band") -> None:
    draw(chart_of(band))
    inside = band.last_rank - band.first_rank + 1 if band.first_rank else 0
    print(
        f"\nLuhn's band holds {inside:,} of {counted(band.words, 'word')}: "
        f"ranks {band.first_rank:,} to {band.last_rank:,}.\n"
        f"{'The index is cut to it by' if band.applied else 'To cut the index to it, set'} "
        f"least_count = {band.least_count} and most_count = {band.most_count} under [index].\n"
    )
