"""Runs: each query's ranking, from the index or in TREC's format."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from orbcore.errors import SettingsError
from orbcore.textfiles import cells
from searcher.evaluation.files import fault, id_in, lines
from searcher.feedback import Feedback
from searcher.hits import Results
from searcher.request import SearchRequest
from searcher.search import Searcher
from searcher.snapshot import Snapshot

Run = dict[str, list[str]]  # query -> documents, best first

_SPACE = re.compile(r"[\s\0-\x1f\x7f-\x9f]")


def spaceless(id: str) -> str:
    """An id as a run can hold it. Evaluation compares ids in this form."""
    return _SPACE.sub(lambda space: quote(space[0]), id)


def _answer(searcher: Searcher, text: str, depth: int, feedback: bool) -> Results:
    """Judged queries are plain text: a dash or a bracket in one is no operator."""
    marks = Feedback(automatic=True) if feedback else None
    return searcher.answer(SearchRequest(text, depth, feedback=marks, operators=False))


def run_of(snapshot: Snapshot, queries: dict[str, str], depth: int, feedback: bool) -> Run:
    return {
        query: [spaceless(hit.id) for hit in _answer(Searcher([snapshot]), text, depth, feedback)]
        for query, text in queries.items()
    }


def run_lines(
    searcher: Searcher, queries: dict[str, str], depth: int, feedback: bool
) -> Iterator[str]:
    """Evaluators sort by score, in single precision, so each score is made less than the last."""
    for query, text in queries.items():
        name, score = spaceless(query), np.float32(np.inf)
        for rank, hit in enumerate(_answer(searcher, text, depth, feedback), 1):
            score = min(np.float32(hit.score), np.nextafter(score, np.float32(-np.inf)))
            yield f"{name} Q0 {spaceless(hit.id)} {rank} {score:.9g} orbseek\n"


def read_run(path: Path) -> Run:
    """As trec_eval does, it goes by score and not by rank, and puts the later of tied ids first."""
    scores: dict[str, dict[str, float]] = {}
    for number, line in enumerate(lines(path), 1):
        words = line.split()
        row = words if len(words) > 5 and words[1] in ("Q0", "0") else cells(line)
        if not any(row) or line.startswith("#") or (not scores and "score" in map(str.lower, row)):
            continue
        try:
            query, _, id, _, written = row[:5]
            score = float(written)
        except ValueError:
            score = math.nan
        if math.isnan(score):
            raise fault(path, number, "a run's line is: query Q0 document rank score name")
        query, id = id_in(path, number, query), id_in(path, number, id)
        if scores.setdefault(query, {}).setdefault(spaceless(id), score) != score:
            raise fault(path, number, f"{id} is ranked twice for query {query}")
    if not scores:
        raise SettingsError(f"{path} holds no hits.")
    return {
        query: [id for _, id in sorted(zip(own.values(), own, strict=True), reverse=True)]
        for query, own in scores.items()
    }
