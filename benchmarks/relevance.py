"""Ranking quality beside bm25s and tantivy: nDCG@10 on collections, the share of queries whose page
comes first for titles and sentences, and otherwise MRR@10.

The peers get each page's title and its text without the template, with English stop words and
stems. For every system, a page's copies and translations count as the page.
"""

import os
import re
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from math import log2
from random import Random
from statistics import fmean
from urllib.parse import unquote

import bm25s
import Stemmer
import tantivy

from benchmarks import generated
from benchmarks.judged import KINDS, Judged, index_of, judged_sets
from benchmarks.measure import require
from benchmarks.setup import SITES
from indexer.analysis.embedding import DEFAULT_MODEL
from orbseek.terminal.charts import Figure, show_table
from searcher.readers.pages import content

SEMANTIC = f'[index]\nsemantic_model = "{DEFAULT_MODEL}"\n'
K = 10

Search = Callable[[str], list[str]]
Texts = dict[str, tuple[str, str]]  # by id, a title and a text


def main(options) -> None:
    known = [*KINDS, "written", "sections"]
    kinds = options.on or known
    require(set(kinds) <= set(known), f"--on takes {', '.join(known)}")
    for kind in kinds:
        if kind == "sections":
            columns = {name: sections(name, Random(options.seed)) for name in SITES}
        else:
            columns = {one.name: scores(one) for one in judged_sets([kind], options.seed)}
        rows = {
            system: [column[system] for column in columns.values()]
            for system in next(iter(columns.values()))
        }
        print()
        show_table(
            [kind, *columns, "mean"],
            [
                [name, *(Figure(one, ".3f") for one in [*row, fmean(row)])]
                for name, row in rows.items()
            ],
        )


def measured(kind: str, grades: list[int], ideal: list[int]) -> float:
    """`grades` are those of the hits, in order, and `ideal` those of all the answers."""
    if kind == "collections":
        found, best = (
            sum(grade / log2(rank) for rank, grade in enumerate(some[:K], 2))
            for some in (grades, sorted(ideal, reverse=True))
        )
        return found / best if best else 0.0
    depth = 1 if kind in ("titles", "sentences") else K
    return next((1 / rank for rank, grade in enumerate(grades[:depth], 1) if grade), 0.0)


def scores(judged: Judged) -> dict[str, float]:
    systems = {"orbseek": with_orbseek(judged.corpus)}
    wants_meaning = judged.kind in ("questions", "collections") and not os.environ.get(
        "NO_SEMANTIC"
    )
    if wants_meaning and find_spec("onnxruntime"):
        systems["with embeddings"] = with_orbseek(judged.corpus, SEMANTIC)
    if not os.environ.get("NO_PEERS"):
        systems |= peers(judged.corpus)
    pages = index_of(judged.corpus).snapshot().pages

    def group(id: str) -> object:
        page = pages.find(id)
        return id if page is None else min(pages.group(page) or [page])

    def score(search: Search, text: str, grades: dict[str, int]) -> float:
        wanted = {group(id): grade for id, grade in grades.items()}
        found = [wanted.get(one, 0) for one in dict.fromkeys(map(group, search(text)))]
        return measured(judged.kind, found, list(grades.values()))

    return {
        name: fmean(score(search, *query) for query in judged.queries)
        for name, search in systems.items()
    }


def sections(name: str, chance: Random) -> dict[str, float]:
    """Each heading is searched for on its own page, and each title on the whole site."""
    snapshot = index_of(name).snapshot()
    linked, telling = [], []
    for heading, (id, fragments) in generated.headings(snapshot, chance).items():
        hits = snapshot.search(heading, 1000, correct=False, operators=False)
        if hit := next((hit for hit in hits if hit.id == id), None):
            linked.append(unquote(hit.url.partition("#")[2]) in fragments)
            telling.append(says_more(hit.snippet, heading, hit.title))
    for title in generated.titles(snapshot, chance):
        hits = snapshot.search(title, 1, correct=False, operators=False)
        telling += [says_more(hit.snippet, hit.title) for hit in hits]
    return {"links to the heading": fmean(linked), "snippet says more": fmean(telling)}


def says_more(snippet: str, *known: str) -> bool:
    """By at least three words."""
    said = set(re.findall(r"\w+", " ".join(known).lower()))
    return len([word for word in re.findall(r"\w+", snippet.lower()) if word not in said]) >= 3


def with_orbseek(corpus: str, toml: str = "") -> Search:
    snapshot = index_of(corpus, toml).snapshot()
    return lambda query: [hit.id for hit in snapshot.search(query, K, operators=False)]


@cache
def peers(corpus: str) -> dict[str, Search]:
    pages = index_of(corpus).snapshot().pages
    documents = map(pages.document, range(len(pages)))
    texts = {one.id.decode(): (one.title.decode(), "\n".join(content(one))) for one in documents}
    return {"bm25s": with_bm25s(texts), "tantivy": with_tantivy(texts)}


def with_bm25s(texts: Texts) -> Search:
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index, ids = bm25s.BM25(), list(texts)
    index.index(bm25s.tokenize([*map(" ".join, texts.values())], **options), show_progress=False)

    def search(query: str) -> list[str]:
        tokens = bm25s.tokenize(query, return_ids=False, **options)
        pages, scores = index.retrieve(tokens, k=K, show_progress=False)
        return [ids[page] for page, score in zip(pages[0], scores[0], strict=True) if score > 0]

    return search


def with_tantivy(texts: Texts) -> Search:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw")
    schema.add_text_field("title", tokenizer_name="english")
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
    for id, (title, text) in texts.items():
        writer.add_document(tantivy.Document(id=id, title=title, text=text))
    writer.commit()
    index.reload()
    searcher = index.searcher()

    def search(query: str) -> list[str]:
        words = " ".join(re.findall(r"[^\W_]+", query.lower()))  # so that none is an operator
        parsed, _ = index.parse_query_lenient(words, ["title", "text"])
        return [searcher.doc(address)["id"][0] for _, address in searcher.search(parsed, K).hits]

    return search
