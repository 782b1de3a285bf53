"""How good a ranking is: the index's, another config's, or that of a run file."""

import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from orbcore.errors import SettingsError
from orbcore.progress import Progress, silent
from orbcore.store.generations import Generation, GenerationWriter, live_name
from orbcore.store.removals import Removals
from orbseek.api.index import Index
from orbseek.config import Config, File, Location, Several, load, several
from ranker.graph import built_with
from searcher.evaluation import ids, runs
from searcher.evaluation.compare import Comparison
from searcher.evaluation.compare import compare as compared
from searcher.evaluation.files import by_position
from searcher.evaluation.ids import left_out, mention
from searcher.evaluation.judgments import Judgments, read_judgments, with_grades_reversed
from searcher.evaluation.measures import Scores, add_levels, measures_named, relevant_of, score
from searcher.evaluation.queries import read_queries
from searcher.evaluation.runs import Run
from searcher.settings import SearchSettings
from searcher.snapshot import Snapshot


@dataclass(frozen=True)
class Evaluation:
    name: str
    k: int
    documents: int  # N
    scores: Scores  # the means
    by_query: dict[str, Scores]
    notices: list[str]
    comparison: Comparison | None

    @property
    def measures(self) -> dict[str, float]:
        return self.scores.measures

    def as_json(self) -> dict[str, Any]:
        whole = asdict(self)
        if other := whole["comparison"]:
            other |= other.pop("scores")
        return {**whole.pop("scores"), "queries": len(self.by_query), **whole}


def evaluate(
    qrels: File,
    queries: File | None = None,
    data: Location = None,
    *,
    config: Location = None,
    run: File | None = None,
    compare: File | None = None,
    k: int = 10,
    depth: int = 1000,
    measures: Several = (),
    min_grade: int = 1,
    documents: int | None = None,
    feedback: bool = False,
    number_by_position: bool = False,
    reverse_grades: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Score the index's answers to the queries, or a run file. `compare` is another config
    (*.toml) or run, to set beside it."""
    if min(k, depth, min_grade) < 1:
        raise SettingsError("-k, --depth and --min-grade must each be at least 1.")
    other_config = compare if compare and Path(compare).suffix.lower() == ".toml" else None
    if not queries and (other_config or not run):
        raise SettingsError("Give --queries FILE to score an index, or --run FILE to score a run.")
    settings, wanted = load(data, config), measures_named(several(measures), k)
    judgments, notices = read_judgments(Path(qrels)), []
    judgments = with_grades_reversed(judgments) if reverse_grades else judgments

    texts: dict[str, str] = {}
    if queries:
        texts = read_queries(Path(queries), number_by_position)
        texts = ids.named_as_judged(texts, judgments, str(queries))
        notices += left_out("Queries left out, as they have no judgments", texts, judgments)
        notices += left_out("Judged queries left out, as they have no text", judgments, texts)
        judgments = {query: judgments[query] for query in texts if query in judgments}
        texts = {query: texts[query] for query in judgments}

    def from_file(path: File) -> Run:
        found = runs.read_run(Path(path))
        found = by_position(found) if number_by_position and not queries else found
        found = ids.named_as_judged(found, judgments, str(path))
        notices.extend(left_out(f"Queries of {path} that are left out", found, judgments))
        return {query: found[query] for query in judgments if query in found}

    def from_index(snapshot: Snapshot) -> Run:
        return runs.run_of(snapshot, texts, max(depth, k), feedback)

    index = None if run else _snapshot(settings, bool(compare), notices, progress)
    sides = [(str(run), from_file(run))] if run else []
    if index:
        sides.append((settings.path.name if settings.path else "index", from_index(index)))
    if other_config:
        other = load(settings.folder.path, other_config)
        second = _snapshot(
            replace(other, search=other.search or SearchSettings()), True, notices, progress
        )
        sides.append((Path(other_config).name, from_index(second)))
        index = index or second
    elif compare:
        sides.append((str(compare), from_file(compare)))

    judgments, documents = _collection(judgments, sides, index, settings, documents, notices)
    relevant = relevant_of(judgments, min_grade)
    notices += mention(
        "Queries scored 0, as nothing is relevant", [q for q in relevant if not relevant[q]]
    )
    for name, found in sides:
        notices += ids.run_notices(name, found, judgments)
    if not reverse_grades:
        notices += ids.grade_notices(judgments, sides[0][1])

    scored = [score(found, judgments, wanted, k, min_grade, documents) for _, found in sides]
    if index and not run:
        add_levels(*scored[0], index, texts, relevant, documents)
    comparison = compared(scored[0][1], sides[1][0], *scored[1], texts) if compare else None
    return Evaluation(sides[0][0], k, documents, *scored[0], notices, comparison)


def _snapshot(config: Config, may_build: bool, notices: list[str], progress: Progress) -> Snapshot:
    """The live index, or where the config asks for another, one built aside and never published."""
    live = Index(config).snapshot()
    built = live.generation.manifest["settings"], built_with(live.generation)
    if not config.path or built == (asdict(config.index), config.rank):
        return live
    if not may_build:
        notices.append(f"The index was built with other settings than those of {config.path}.")
        return live
    from crawler.selection import Selection
    from orbseek.api.build import assemble, selected

    progress(f"Building an index for {config.path.name}. The live one stays as it is.")
    with tempfile.TemporaryDirectory(prefix="orbseek-") as aside:
        writer = GenerationWriter(Path(aside))
        assemble(
            config, writer, lambda store: selected(Selection(store, config.crawl), store), progress
        )
        writer.seal()
        generation = Generation(config.folder, writer.path)
    if generation.documents != live.generation.documents:
        notices.append("Pages have come or gone since the live index was built. Build it again.")
    return Snapshot(generation, config.search, removals=Removals.read(config.folder))


def _collection(
    judgments: Judgments,
    sides: list[tuple[str, Run]],
    index: Snapshot | None,
    config: Config,
    documents: int | None,
    notices: list[str],
) -> tuple[Judgments, int]:
    """The judgments under the ids that the runs use, and N: how many documents there are."""
    retrieved = {id for _, run in sides for ranking in run.values() for id in ranking}
    if not index and not documents and live_name(config.folder):
        live = Index(config, compiled=False).snapshot()
        judged = {id for own in judgments.values() for id in own}
        is_its_run = all(live.pages.find(id) is not None for id in retrieved)
        index = live if is_its_run and judged & retrieved else None
    if index:
        judgments, absent = ids.in_index(judgments, index)
        notices += mention("Judged documents that the index lacks, and so never finds", absent)
        indexed = int((~index.removed).sum()) + len(absent)
    else:
        judgments, indexed = ids.renamed(judgments, {}), 0
    named = len(retrieved.union(*judgments.values()))
    if documents is not None and documents < named:
        raise SettingsError(f"--documents is {documents:,}, but the files name {named:,}.")
    if not (documents or indexed):
        notices.append(
            f"Fallout and generality take N as the {named:,} documents that the files name. "
            "Give --documents N for the whole collection."
        )
    return judgments, documents or max(indexed, named)
