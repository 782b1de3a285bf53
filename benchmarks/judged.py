"""The judged sets of queries, and the data folders that they are asked of.

The public sets are folders in BEIR's layout under $JUDGED_DIR. Crawls are kept beside the sites,
and indexed afresh for each run unless $KEEP_INDEXES is set.
"""

import json
import os
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from random import Random
from typing import NamedTuple
from zlib import crc32

import orbseek
from benchmarks import generated, judgments
from benchmarks.setup import HERE, SITES, SITES_DIR, served
from searcher.evaluation.judgments import read_judgments
from searcher.evaluation.queries import read_queries

JUDGED_DIR = Path(os.environ.get("JUDGED_DIR", HERE / "../../shared/data"))
FOLDERS = SITES_DIR / "judged"
COLLECTIONS = ["cacm", "cranfield", "med", "npl", "scifact"]
QUESTIONS = {
    "python-conala": "python-questions",
    "python-accepted": "python-questions",
    "java-so": "java",
    "aws-docs": "aws-docs",
}
INDEX_PAGES = {
    "python": "genindex-all.html",
    "postgres": "bookindex.html",
    "django": "genindex.html",
}
# The anchors of these pages would give the answers away, as would the questions of the FAQ.
GIVEAWAYS = r"/(_sources/|(genindex[^/]*|py-modindex|bookindex|search)\.html)"
EXCLUDED = {"index": GIVEAWAYS, "questions": f"{GIVEAWAYS}|/faq/", "": ""}
KINDS = ["questions", "short", "titles", "sentences", "back-of-book", "collections"]


class Judged(NamedTuple):
    kind: str
    name: str
    corpus: str  # a site, perhaps with a suffix from EXCLUDED, or a folder of documents
    queries: list[tuple[str, dict[str, int]]]  # each text, and the grades of its answers

    @property
    def site(self) -> str:
        return self.corpus.partition("-")[0]


def judged_sets(kinds: list[str], seed: int) -> Iterator[Judged]:
    for kind in kinds:
        if kind == "questions":
            for name, corpus in QUESTIONS.items():
                yield Judged(kind, name, corpus, _read(JUDGED_DIR / kind / name, corpus))
        elif kind == "collections":
            for name in COLLECTIONS:
                yield Judged(kind, name, name, _read(JUDGED_DIR / kind / name, name))
        elif kind == "written":
            yield from _written()
        elif kind == "back-of-book":
            yield from (
                Judged(kind, name, f"{name}-index", _back_of_book(name)) for name in INDEX_PAGES
            )
        else:
            for name in generated.NAMES if kind == "short" else SITES:
                snapshot, chance = index_of(name).snapshot(), Random(seed)
                if kind == "short":
                    made = generated.short_searches(snapshot, name, chance)
                else:
                    made = getattr(generated, kind)(snapshot, chance)
                yield Judged(kind, name, name, [(q, dict.fromkeys(made[q], 1)) for q in made])


@cache
def index_of(corpus: str, toml: str = "") -> orbseek.Index:
    """With a config, a copy of the data folder is indexed."""
    FOLDERS.mkdir(parents=True, exist_ok=True)
    data, config = _stored(corpus), FOLDERS / f"{corpus}.toml"
    if toml:
        copy = FOLDERS / f"{corpus}+{crc32(toml.encode()):x}"
        if not copy.exists():
            orbseek.backup(copy, data, config=config)
        data, config = copy, copy.with_name(f"{copy.name}.toml")
        config.write_text(toml)
    orbseek.build(data, config=config, force=not os.environ.get("KEEP_INDEXES"))
    return orbseek.open(data, config=config)


def _stored(corpus: str) -> Path:
    data, config = FOLDERS / corpus, FOLDERS / f"{corpus}.toml"
    if not config.exists():
        (empty := FOLDERS / "default.toml").touch()  # so that no config of the user's is found
        name, _, variant = corpus.partition("-")
        if name in SITES:
            orbseek.crawl(served([name])[0].url, data, config=empty, exclude=EXCLUDED[variant])
        else:
            orbseek.import_documents(next(JUDGED_DIR.glob(f"*/{corpus}")), data, config=empty)
        config.touch()
    return data


def _read(folder: Path, corpus: str) -> list[tuple[str, dict[str, int]]]:
    site = SITES.get(corpus.partition("-")[0])
    base = f"http://127.0.0.1:{site.port}/" if site else ""
    texts, grades = read_queries(folder / "queries.jsonl"), read_judgments(folder / "qrels.tsv")
    return [
        (
            texts[query],
            {id if "://" in id else base + id: grade for id, grade in own.items() if grade > 0},
        )
        for query, own in grades.items()
        if query in texts
    ]


def _written() -> Iterator[Judged]:
    """Questions and short searches that a model wrote and labelled. Nothing is fitted on them.
    An answer is the end of a page's path, less `.html`."""
    rows = [line.split("\t") for line in (HERE / "written.tsv").read_text().splitlines()[1:]]
    for site, own in groupby(rows, itemgetter(0)):
        pages, queries = index_of(site).snapshot().pages, []
        ids = list(map(pages.id, range(len(pages))))
        for _, query, answers in own:
            endings = tuple(f"/{one}{html}" for one in answers.split() for html in ("", ".html"))
            queries.append((query, {id: 1 for id in ids if id.endswith(endings)}))
        yield Judged("written", site, site, queries)


def _back_of_book(name: str) -> list[tuple[str, dict[str, int]]]:
    site, folder = served([name])[0], FOLDERS / f"{name}-index-queries"
    folder.mkdir(parents=True, exist_ok=True)
    queries = folder / "queries.jsonl"
    if not queries.exists():
        judgments.main(
            str(site.folder), INDEX_PAGES[name], site.url.removesuffix(site.start), str(folder)
        )
        rows = queries.read_text().splitlines(keepends=True)
        queries.write_text(
            "".join(row for row in rows if json.loads(row)["kind"] != "navigational")
        )
    return _read(folder, name)
