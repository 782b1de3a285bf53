"""`rank` and `terms`."""

import sys
from pathlib import Path
from typing import Any

import click

import orbseek
from orbseek.cli.options import NO_HITS, count_option, json_option, plot_option, repeatable, where
from orbseek.terminal.output import notice, show_json
from orbseek.wording import is_web


@click.command()
@click.option(
    "--by",
    default="pagerank",
    metavar="NAME",
    help="pagerank, authority, hub, salsa or inlinks: pagerank.",
)
@count_option("-k", 10, "How many to list: 10.")
@click.option("--query", metavar="TEXT", help="Rank only this query's neighbourhood.")
@count_option("--hits", 200, "How many of its hits that starts from: 200.")
@click.option("--sites", is_flag=True, help="List sites, by h-index and g-index.")
@click.option("--damping", type=float, metavar="D", help="The chance of following a link: 0.85.")
@repeatable("--trust", "trusted", metavar="ID", help="A page to jump to.")
@click.option("--unweighted", is_flag=True, help="Count links in templates like any others.")
@where
@json_option
def rank(json: bool, **options: Any) -> None:
    """List the top pages or sites, ranked by their links."""
    from orbseek.terminal.rankings import show_ranking

    ranking = orbseek.rank(**options)
    (show_json if json else show_ranking)(ranking)
    notice(*ranking.notices)
    if not ranking.documents:
        sys.exit(NO_HITS)


@click.command()
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--page", metavar="ID", help="Show this page's terms.")
@count_option("-k", 10, "How many terms, or pages for each word: 10.")
@plot_option
@where
@json_option
def terms(
    words: tuple[str, ...], page: str | None, plot: Path | None, json: bool, **options: Any
) -> None:
    """Show the TF, DF, IDF and weight of words, or of a page's terms.

    With neither, draw the rank-frequency curve and Luhn's band of significant words.
    """
    from orbseek.terminal import charts, rankings

    if not page and words and is_web(words[0]):
        page, words = words[0], words[1:]
    if plot and (words or page):
        raise click.UsageError("--plot draws all words, so it takes no WORD or --page.")
    if plot:
        charts.require_picture(plot)
    report = orbseek.terms(words, page=page, **options)
    (show_json if json else rankings.show_terms)(report)
    if report.unknown:
        notice(f"No page has: {' '.join(report.unknown)}")
    if plot and report.band and report.band.curve:
        charts.save([rankings.chart_of(report.band)], plot)
    if words and not report.terms:
        sys.exit(NO_HITS)


COMMANDS = rank, terms
