"""`eval`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import orbseek
from orbseek.cli.options import F, json_option, where
from orbseek.terminal.progress import watching
from orbseek.terminal.reports import notice, show_json

position_option = click.option(
    "--number-by-position", is_flag=True, help="Number the queries 1, 2, 3, whatever their ids."
)
plot_option = click.option("--plot", type=Path, metavar="FILE", help="Save the curves: PNG or SVG.")


def _file(name: str, help: str, required: bool = False) -> Callable[[F], F]:
    return click.option(name, type=Path, metavar="FILE", help=help, required=required)


def count_option(name: str, default: int | None, help: str) -> Callable[[F], F]:
    kind = click.IntRange(1, 1_000_000_000_000 if default is None else 1_000_000_000)
    return click.option(name, type=kind, default=default, metavar="N", help=help)


@click.command("eval")
@_file("--qrels", "The judgments: TREC qrels, TSV or CSV.", required=True)
@_file("--queries", "JSON Lines, TSV, CSV, TREC topics or SMART.")
@_file("--run", "Score this TREC run instead of the index.")
@_file("--compare", "Another config (*.toml) or run, to set beside it.")
@count_option("-k", 10, "The cut-off: 10.")
@count_option("--depth", 1000, "Hits taken for each query: 1000.")
@click.option("--measure", "measures", multiple=True, metavar="NAME", help="Another, such as P@5.")
@count_option("--min-grade", 1, "The lowest grade that is relevant: 1.")
@count_option("--documents", None, "The size of a run's collection.")
@position_option
@click.option("--reverse-grades", is_flag=True, help="Grade 1 is the best, as in Cranfield's file.")
@click.option("--feedback", is_flag=True, help="Widen each query with the words of its best hits.")
@click.option("--by-query", is_flag=True, help="Also show each query's figures.")
@click.option("--curves", is_flag=True, help="Also show figures by rank and co-ordination level.")
@plot_option
@where
@json_option
def eval_(by_query: bool, curves: bool, plot: Path | None, json: bool, **options: Any) -> None:
    """Score the index, or a run, against relevance judgments."""
    from orbseek.terminal import charts, evaluations

    if plot:
        charts.require_picture(plot)
    with watching() as progress:
        report = orbseek.evaluate(**options, progress=progress)
    if json:
        show_json(report.as_json())
    else:
        evaluations.show_evaluation(report, by_query, curves)
    for one in report.notices:
        notice(one)
    if plot:
        charts.save(evaluations.charts_of(report), plot)


COMMANDS = (eval_,)
