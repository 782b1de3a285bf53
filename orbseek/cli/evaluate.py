"""`eval`."""

from pathlib import Path
from typing import Any

import click

import orbseek
from orbseek.cli.options import (
    count_option,
    file_option,
    json_option,
    plot_option,
    position_option,
    repeatable,
    where,
)
from orbseek.terminal.output import notice, show_json
from orbseek.terminal.progress import watching


@click.command("eval")
@file_option("--qrels", "The judgments: TREC qrels, TSV or CSV.", required=True)
@file_option("--queries", "JSON Lines, TSV, CSV, TREC topics or SMART.")
@file_option("--run", "Score this TREC run instead of the index.")
@file_option("--compare", "Another config (*.toml) or run, to set beside it.")
@count_option("-k", 10, "The cut-off: 10.")
@count_option("--depth", 1000, "Hits taken for each query: 1000.")
@repeatable("--measure", "measures", metavar="NAME", help="Another, such as P@5.")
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
    notice(*report.notices)
    if plot:
        charts.save(evaluations.charts_of(report), plot)


COMMANDS = (eval_,)
