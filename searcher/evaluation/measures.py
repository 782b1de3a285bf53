"""From a run and judgments to measures, by query and on average. ir_measures computes them."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any
from urllib.parse import unquote

from orbcore.errors import SettingsError
from orbcore.extras import missing_extra
from searcher.evaluation import tables
from searcher.evaluation.judgments import Judgments
from searcher.evaluation.runs import Run
from searcher.evaluation.tables import Table
from searcher.snapshot import Snapshot

try:
    import ir_measures
except ImportError:
    raise SettingsError(
        f"{missing_extra('Evaluation', 'eval')} (on this machine, that needs a C++ compiler)"
    ) from None

RECALLS = [point / 10 for point in range(11)]

# Its other providers download programs, or need Java or Perl.
_PROVIDER = ir_measures.providers.FallbackProvider(
    [ir_measures.pytrec_eval, ir_measures.msmarco, ir_measures.judged]
)


@dataclass
class Scores:
    """Of one query, or the means of all."""

    measures: dict[str, float]
    contingency: Table
    interpolated: list[float]  # precision at recall 0, 0.1, ... 1
    by_rank: dict[int, Table]
    by_level: dict[int, Table] = field(default_factory=dict)  # of co-ordination


def measures_named(more: Sequence[str], k: int) -> list[Any]:
    usual = "nDCG@{0} RR@{0} AP P@{0} R@{0} R@100 Rprec"
    measures = []
    for name in [*usual.format(k).split(), *usual.format(10).split(), *more]:
        try:
            measure = _parsed(name)
            known = _PROVIDER.supports(measure) and 0 < measure.params.get("cutoff", 1) < 1 << 31
        except ValueError, SyntaxError, AssertionError, KeyError, TypeError:
            known = False
        if not known or measure.params.get("rel", 1) < 1:
            raise SettingsError(f"{name!r} is no measure. Try nDCG@20, P@5, Bpref or Judged@10.")
        measures.append(measure)
    return list(dict.fromkeys(measures))


def _parsed(name: str) -> Any:
    """Such as `P(rel=2)@5`. `ir_measures.parse_measure` needs the removed `ast.Num`."""
    head, _, cutoff = name.strip().partition("@")
    match ast.parse(head, mode="eval").body:
        case ast.Name(kind):
            params = {}
        case ast.Call(ast.Name(kind), [], named):
            params = {str(one.arg): ast.literal_eval(one.value) for one in named}
        case _:
            raise ValueError(name)
    measure = ir_measures.measures.registry[kind](**params)
    return measure @ ast.literal_eval(cutoff.strip()) if cutoff else measure


def relevant_of(judgments: Judgments, min_grade: int) -> dict[str, set[str]]:
    return {
        query: {id for id, grade in own.items() if grade >= min_grade}
        for query, own in judgments.items()
    }


def score(
    run: Run, judgments: Judgments, measures: list[Any], k: int, min_grade: int, documents: int
) -> tuple[Scores, dict[str, Scores]]:
    """Every judged query counts, as with trec_eval -c. nDCG takes grades as gains."""
    curve = [ir_measures.IPrec @ recall for recall in RECALLS]
    values = _values(run, judgments, [*measures, *curve], min_grade)
    deepest = max(map(len, run.values()), default=0)
    ranks = sorted({k, *(rank for rank in tables.RANKS if rank <= deepest)})
    by_query = {}
    for query, relevant in relevant_of(judgments, min_grade).items():
        ranking = run.get(query, [])
        by_rank = {rank: tables.at_rank(ranking, relevant, rank, documents) for rank in ranks}
        by_query[query] = Scores(
            {str(measure): values[query, measure] for measure in measures},
            by_rank[k],
            [values[query, point] for point in curve],
            by_rank,
        )
    each = by_query.values()
    by_rank = {rank: tables.mean([one.by_rank[rank] for one in each]) for rank in ranks}
    means = Scores(
        {name: fmean(one.measures[name] for one in each) for name in map(str, measures)},
        by_rank[k],
        [fmean(values[query, point] for query in judgments) for point in curve],
        by_rank,
    )
    return means, by_query


def _values(
    run: Run, judgments: Judgments, measures: list[Any], min_grade: int
) -> dict[tuple[str, Any], float]:
    # Scores without ties, since each provider breaks them in its own way.
    scored = {
        query: {id: float(-rank) for rank, id in enumerate(ranking)}
        for query, ranking in run.items()
        if ranking and query in judgments
    }
    values = {}
    for graded in True, False:
        qrels = {
            query: {
                id: max(grade, 0) if graded else int(grade >= min_grade)
                for id, grade in own.items()
            }
            for query, own in judgments.items()
        }
        chosen = [one for one in measures if graded == (one.NAME == "nDCG" or "rel" in one.params)]
        for metric in _PROVIDER.iter_calc(chosen, qrels, scored):
            values[metric.query_id, metric.measure] = float(metric.value)
    return values


def add_levels(
    means: Scores,
    by_query: dict[str, Scores],
    snapshot: Snapshot,
    queries: dict[str, str],
    relevant: dict[str, set[str]],
    documents: int,
) -> None:
    find = snapshot.pages.find
    for query, scores in by_query.items():
        found = (find(unquote(id)) if find(id) is None else find(id) for id in relevant[query])
        pages = [page for page in found if page is not None]
        scores.by_level = tables.by_level(
            snapshot, queries[query], relevant[query], pages, documents
        )
    curves = [scores.by_level for scores in by_query.values()]
    means.by_level = tables.pooled_levels(curves, sum(map(len, relevant.values())), documents)
