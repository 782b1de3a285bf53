"""MRR@10 of two indexes searched together, and of one index of the pages of both.

Each pair is asked the judged queries of both of its sides. A page's copies count as the page.
"""

import tempfile
from pathlib import Path
from statistics import fmean

import orbseek
from benchmarks.judged import FOLDERS, Judged, index_of, judged_sets
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore
from orbseek.terminal.charts import Figure, show_table
from searcher.request import SearchRequest

# Alike; of different sizes; with and without links; long pages and abstracts; two imports.
PAIRS = [
    "python-index+django-index",
    "postgres-index+java",
    "python-questions+aws-docs",
    "postgres-index+scifact",
    "aws-docs+scifact",
]
MAX_QUERIES = 400  # of each set


def main(options) -> None:
    sets = list(judged_sets(["questions", "back-of-book", "collections"], options.seed))
    rows = []
    for pair in options.on or PAIRS:
        names, config = pair.split("+"), FOLDERS / "default.toml"
        folders = [index_of(name).snapshot().generation.folder.path for name in names]
        with tempfile.TemporaryDirectory() as scratch:
            join(folders, Path(scratch))
            orbseek.build(scratch, config=config)
            sides = [orbseek.open(data, config=config) for data in (scratch, folders)]
            for judged in (one for one in sets if one.corpus in names):
                one, two = (mean_reciprocal_rank(side, judged) for side in sides)
                figures = Figure(one, ".3f"), Figure(two, ".3f"), Figure(two - one, "+.3f")
                rows.append([pair, judged.name, *figures])
    show_table(["indexes", "queries", "one index", "together", "difference"], rows)


def join(folders: list[Path], data: Path) -> None:
    target = DataFolder(data)
    with target.writing(), PageStore(target, write=True) as joined:
        for folder in folders:
            with (
                PageStore(DataFolder(folder)) as own,
                own.transaction() as reading,
                joined.transaction(write=True) as writing,
            ):
                for table in "documents", "redirects":
                    for key, value in reading.cursor(own.tables[table]):
                        writing.put(key, value, db=joined.tables[table])


def mean_reciprocal_rank(index: orbseek.Index, judged: Judged) -> float:
    def reciprocal_rank(query: str, grades: dict[str, int]) -> float:
        hits = enumerate(index.answer(SearchRequest(query, operators=False)), 1)
        return next((1 / rank for rank, hit in hits if grades.keys() & {hit.id, *hit.copies}), 0)

    step = -(-len(judged.queries) // MAX_QUERIES)
    return fmean(reciprocal_rank(*query) for query in judged.queries[::step])
