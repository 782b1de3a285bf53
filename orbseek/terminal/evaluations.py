"""Prints an evaluation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from orbseek.terminal.charts import Chart, Figure, draw, show_table
from orbseek.wording import counted

if TYPE_CHECKING:
    from orbseek.api.evaluate import Evaluation
    from searcher.evaluation.compare import Comparison
    from searcher.evaluation.tables import Table

RATIOS = ["Precision", "Recall", "Fallout", "Generality", "F1"]
MAX_QUERY_LENGTH = 60


def show_evaluation(report: Evaluation, by_query: bool, curves: bool) -> None:
    queries = counted(len(report.by_query), "query", "queries")
    print(f"{queries}, {counted(report.documents, 'document')}\n")
    if report.comparison:
        _show_comparison(report, report.comparison)
    else:
        show_table(["Measure", "Mean"], report.measures.items())
        _show_contingency(report.scores.contingency, report.k)
    if by_query:
        print()
        header = ["Query", *report.measures, "A∩B", "B", "A", *RATIOS]
        rows = report.by_query.items()
        show_table(
            header,
            [
                [id, *own.measures.values(), *_sets(own.contingency), *_ratios(own.contingency)]
                for id, own in rows
            ],
        )
    if curves:
        _show_curve("Rank", report.scores.by_rank)
        _show_curve("Level", report.scores.by_level)
        print()
        show_table(
            ["Recall", "Interpolated precision"],
            [
                (Figure(recall, ".1f"), value)
                for recall, value in _points(report.scores.interpolated)
            ],
        )
    print()
    draw(charts_of(report)[0])


def charts_of(report: Evaluation) -> list[Chart]:
    sides = {report.name: report.scores}
    if other := report.comparison:
        sides[f"{other.name} (2)" if other.name in sides else other.name] = other.scores
    interpolated = {name: _points(own.interpolated) for name, own in sides.items()}
    curves = {f"{name}, by rank": own.by_rank for name, own in sides.items()}
    curves["by co-ordination level"] = report.scores.by_level
    points = {
        name: [(table.recall, table.precision) for table in curve.values()]
        for name, curve in curves.items()
        if curve
    }
    return [
        Chart("Recall", "Interpolated precision", interpolated),
        Chart("Recall", "Precision", points),
    ]


def _show_contingency(table: Table, k: int) -> None:
    def row(name: str, *cells: float) -> list[object]:
        return [name, *(Figure(cell, ",.2f") for cell in cells)]

    print()
    show_table(
        [f"Top {k:,}", "Relevant", "Not relevant"],
        [
            row("Retrieved", table.relevant_retrieved, table.nonrelevant_retrieved),
            row("Not retrieved", table.relevant_missed, table.nonrelevant_rejected),
        ],
    )
    print()
    show_table(RATIOS, [_ratios(table)])


def _show_comparison(report: Evaluation, other: Comparison) -> None:
    show_table(
        ["Measure", report.name, other.name, "Change", "p", "Better", "Worse"],
        [
            [
                name,
                report.measures[name],
                other.scores.measures[name],
                Figure(one.change, "+.4f"),
                one.p,
                one.better,
                one.worse,
            ]
            for name, one in other.differences.items()
        ],
    )
    print("p is of a paired t-test. Below 0.05, chance is an unlikely cause.")
    if other.moved:
        print(f"\nThe queries whose {next(iter(report.measures))} moved most")
        show_table(
            ["Query", report.name, other.name, ""],
            [
                [one.query, one.first, one.second, one.text[:MAX_QUERY_LENGTH]]
                for one in other.moved
            ],
        )


def _show_curve(parameter: str, curve: Mapping[int, Table]) -> None:
    if curve:
        print()
        show_table([parameter, *RATIOS[:3]], [[at, *_ratios(one)[:3]] for at, one in curve.items()])


def _points(interpolated: list[float]) -> list[tuple[float, float]]:
    return [(step / 10, precision) for step, precision in enumerate(interpolated)]


def _sets(table: Table) -> list[float]:
    both = table.relevant_retrieved
    return [both, both + table.nonrelevant_retrieved, both + table.relevant_missed]


def _ratios(table: Table) -> list[float]:
    return [table.precision, table.recall, table.fallout, table.generality, table.f1]
