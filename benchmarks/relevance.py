"""Ranking quality: nDCG@10 on judged collections, and MRR@10 on sites' own back-of-book indexes.

The collections are folders in BEIR's layout under $COLLECTIONS_DIR. The peers get each page's
title and text, with English stop words and stems; on sites, orbseek first removes the template.
"""

import json
import os
import random
import re
import string
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

import bm25s
import Stemmer
import tantivy

import orbseek
from benchmarks import judgments
from benchmarks.measure import require
from benchmarks.setup import HERE, served
from orbseek.terminal.charts import Figure, show_table
from searcher.evaluation.queries import read_queries
from searcher.evaluation.runs import spaceless

COLLECTIONS_DIR = Path(os.environ.get("COLLECTIONS_DIR", HERE / "../../shared/data/collections"))
COLLECTIONS = ["cacm", "cranfield", "med", "npl", "scifact"]
SITES = ["python", "postgres", "django"]
INDEX_PAGES = {
    "python": "genindex-all.html",
    "postgres": "bookindex.html",
    "django": "genindex.html",
    "linux": "genindex.html",
    "apache": "en/mod/directives.html",
}
# The anchors of these pages would give the answers away.
GIVEAWAYS = (
    r"/(_sources/|(genindex[^/]*|py-modindex|bookindex|search|directives|quickreference)\.html)"
)
CLASSIC = HERE.parent / "configs" / "classic.toml"
MODEL = "Xenova/all-MiniLM-L6-v2"
K = 10

Search = Callable[[str], list[str]]


def main(options) -> None:
    names = options.on or COLLECTIONS + SITES
    unknown = [
        name for name in names if name not in INDEX_PAGES and not (COLLECTIONS_DIR / name).is_dir()
    ]
    require(not unknown, f"{unknown} are neither judged sites nor folders in {COLLECTIONS_DIR}")
    for measure, are_sites in ("nDCG@10", False), ("RR@10", True):
        columns = {}
        for name in [name for name in names if (name in INDEX_PAGES) == are_sites]:
            with tempfile.TemporaryDirectory() as scratch:
                trial = Trial(Path(scratch), measure)
                trial.crawl(name) if are_sites else trial.load(COLLECTIONS_DIR / name)
                columns[name] = trial.scores(random.Random(options.seed) if are_sites else None)
        if columns:
            systems = next(iter(columns.values()))
            rows = {system: [column[system] for column in columns.values()] for system in systems}
            print()
            show_table(
                [measure, *columns, "mean"],
                [
                    [system, *(Figure(one, ".3f") for one in [*row, fmean(row)])]
                    for system, row in rows.items()
                ],
            )


class Trial:
    def __init__(self, scratch: Path, measure: str) -> None:
        self.scratch, self.measure, self.data = scratch, measure, scratch / "data"
        self.default = scratch / "default.toml"  # so that no config of the user's is found
        self.default.touch()

    def load(self, collection: Path) -> None:
        orbseek.import_documents(collection, self.data, config=self.default)
        self.queries, self.qrels = collection / "queries.jsonl", collection / "qrels.tsv"

    def crawl(self, name: str) -> None:
        (site,) = served([name])
        base = site.url.removesuffix(site.start)
        judgments.main(str(site.folder), INDEX_PAGES[name], base, str(self.scratch))
        self.queries, self.qrels = self.scratch / "queries.jsonl", self.scratch / "qrels.tsv"
        rows = self.queries.read_text().splitlines(keepends=True)
        self.queries.write_text(
            "".join(row for row in rows if json.loads(row)["kind"] != "navigational")
        )
        orbseek.crawl(site.url, self.data, config=self.default, exclude=GIVEAWAYS)

    def scores(self, chance: random.Random | None) -> dict[str, float]:
        scores = {"orbseek": self.built(self.default)}
        scores["orbseek --feedback"] = self.evaluated(feedback=True)
        index = orbseek.open(self.data, config=self.default)
        snapshot = index.snapshot()
        if chance:

            def mistyped(query: str) -> list[str]:
                results = snapshot.search(with_typo(query, chance), K, operators=False)
                if results.suggestion:
                    results = snapshot.search(results.suggestion, K, operators=False)
                return [hit.id for hit in results]

            scores["orbseek, with a typing error"] = self.searched(mistyped)
        texts = {id: index.text(id) for id in map(snapshot.pages.id, range(len(index)))}
        peers = {
            "bm25s": self.searched(with_bm25s(texts)),
            "tantivy": self.searched(with_tantivy(texts)),
        }
        if find_spec("onnxruntime") and not os.environ.get("NO_SEMANTIC"):
            semantic = self.scratch / "semantic.toml"
            semantic.write_text(f'[index]\nsemantic_model = "{MODEL}"\n')
            scores["orbseek, semantic"] = self.built(semantic)
            require("vectors" in index.snapshot().generation.arrays, "the build made no embeddings")
        return scores | {"orbseek, classic": self.built(CLASSIC)} | peers

    def built(self, config: Path) -> float:
        orbseek.build(self.data, config=config, force=True)
        return self.evaluated(config=config)

    def searched(self, search: Search) -> float:
        run = self.scratch / "run"
        with run.open("w") as file:
            for query, text in read_queries(self.queries).items():
                for rank, id in enumerate(search(text), 1):
                    print(query, "Q0", spaceless(id), rank, -rank, "peer", file=file)
        return self.evaluated(run=run)

    def evaluated(self, **options) -> float:
        options = {"config": self.default, "depth": K, **options}
        return orbseek.evaluate(self.qrels, self.queries, self.data, **options).measures[
            self.measure
        ]


def with_typo(query: str, chance: random.Random) -> str:
    """A letter dropped, added, replaced or swapped, in a word of five or more, if there is one."""
    words = list(re.finditer("[A-Za-z]{5,}", query))
    while words:
        word = chance.choice(words)
        at, letter = (
            chance.randrange(word.start(), word.end() - 1),
            chance.choice(string.ascii_lowercase),
        )
        one, two = query[at : at + 2]
        typed = chance.choice([two, one + letter + two, letter + two, two + one])
        if typed.lower() != (one + two).lower():
            return query[:at] + typed + query[at + 2 :]
    return query


def with_bm25s(texts: dict[str, str]) -> Search:
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index, ids = bm25s.BM25(), list(texts)
    index.index(bm25s.tokenize(list(texts.values()), **options), show_progress=False)

    def search(query: str) -> list[str]:
        tokens = bm25s.tokenize(query, return_ids=False, **options)
        pages, scores = index.retrieve(tokens, k=K, show_progress=False)
        return [ids[page] for page, score in zip(pages[0], scores[0], strict=True) if score > 0]

    return search


def with_tantivy(texts: dict[str, str]) -> Search:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw")
    schema.add_text_field("text", tokenizer_name="english")
    analyzer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in (
        tantivy.Filter.lowercase(),
        tantivy.Filter.stopword("english"),
        tantivy.Filter.stemmer("english"),
    ):
        analyzer = analyzer.filter(step)
    index = tantivy.Index(schema.build())
    index.register_tokenizer("english", analyzer.build())
    writer = index.writer(200_000_000, 1)
    for id, text in texts.items():
        writer.add_document(tantivy.Document(id=id, text=text))
    writer.commit()
    index.reload()
    searcher = index.searcher()

    def search(query: str) -> list[str]:
        words = " ".join(re.findall(r"[^\W_]+", query.lower()))  # so that none is an operator
        parsed, _ = index.parse_query_lenient(words, ["text"])
        return [searcher.doc(address)["id"][0] for _, address in searcher.search(parsed, K).hits]

    return search
