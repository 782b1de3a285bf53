"""Prints what `rank` and `terms` report."""

from dataclasses import astuple
from typing import TYPE_CHECKING

from orbseek.terminal.charts import Chart, Figure, draw, show_table
from orbseek.wording import counted

if TYPE_CHECKING:
    from orbseek.api.rank import RankedPage, Ranking
    from orbseek.api.terms import TermsReport
    from searcher.vocabulary import Band

MAX_TITLE_LENGTH = 50
_NAMES = {"pagerank": "PageRank", "salsa": "SALSA", "inlinks": "In-links"}


def show_ranking(ranking: Ranking) -> None:
    print(f"{counted(ranking.documents, 'page')}, {counted(ranking.links, 'link')}\n")
    if ranking.sites:
        show_table(["Site", "h", "g", "Pages", "Citations"], map(astuple, ranking.sites))
    elif ranking.pages:
        header = [_NAMES.get(ranking.by, ranking.by.title())]
        header += ["x N", "Page"] if ranking.by == "pagerank" else ["Page"]
        header.append("Title" if any(page.title for page in ranking.pages) else "")
        show_table(header, map(_row, ranking.pages))


def _row(page: RankedPage) -> list[object]:
    score = page.score if isinstance(page.score, int) else Figure(page.score, ".6f")
    scaled = [] if page.times_n is None else [Figure(page.times_n, ",.2f")]
    return [score, *scaled, page.id, page.title[:MAX_TITLE_LENGTH]]


def show_terms(report: TermsReport) -> None:
    print(f"{counted(report.documents, 'page')}\n")
    if report.band and report.band.curve:
        _show_band(report.band)
    header = ["Term", "Word", "Count", "DF", "IDF"]
    mixed = len({one.language for one in report.terms} - {""}) > 1
    rows: list[list[object]] = []
    for one in report.terms:
        notes = f"{one.language if mixed else ''} {'stop word' if one.stop else ''}".strip()
        row = [f"{one.term} ({notes})" if notes else one.term, one.word, one.count, one.df, one.idf]
        if not one.pages:
            rows.append(row)
        for page in one.pages:
            rows.append([*row, page.tf, page.tf_idf, page.weight, page.id])
            row = [""] * len(row)
    if any(one.pages for one in report.terms):
        header += ["TF", "TF-IDF", "Weight", "Page"]
    if rows:
        show_table(header, rows)


def chart_of(band: Band) -> Chart:
    edges = (band.first_rank, band.last_rank) if band.first_rank else None
    return Chart("Rank", "Occurrences", {"words": band.curve}, logarithmic=True, band=edges)


def _show_band(band: Band) -> None:
    draw(chart_of(band))
    inside = band.last_rank - band.first_rank + 1 if band.first_rank else 0
    print(
        f"\nLuhn's band holds {inside:,} of {counted(band.words, 'word')}: "
        f"ranks {band.first_rank:,} to {band.last_rank:,}.\n"
        f"{'The index is cut to it by' if band.applied else 'To cut the index to it, set'} "
        f"least_count = {band.least_count} and most_count = {band.most_count} under [index].\n"
    )
