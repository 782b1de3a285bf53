"""Peers' searches. Each takes queries, and returns how many microseconds each took to give ids
and scores on one thread."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import tantivy_index
from benchmarks.measure import require

Timer = Callable[[list[str], int], list[float]]


def one_by_one(search: Callable[[str, int], object]) -> Timer:
    def timer(queries: list[str], k: int) -> list[float]:
        micros = []
        for query in queries:
            started = time.perf_counter()
            search(query, k)
            micros.append((time.perf_counter() - started) * 1e6)
        return micros

    return timer


def batched(search: Callable[[list[str], int], object]) -> Timer:
    def timer(queries: list[str], k: int) -> list[float]:
        started = time.perf_counter()
        search(queries, k)
        return [(time.perf_counter() - started) * 1e6 / len(queries)] * len(queries)

    return timer


def tantivy(rows: list[dict], scratch: Path) -> Timer:
    """One segment, one field searched, no count, and ids from a list rather than its store."""
    source = scratch / "tantivy.jsonl"
    with source.open("w") as file:
        for row in rows:
            print(
                json.dumps({"_id": row["_id"], "text": _text(row), "site": row.get("site", "")}),
                file=file,
            )
    index = tantivy_index.build(source, scratch / "tantivy", threads=1, keywords=["site"])
    searcher, ids = index.searcher(), [row["_id"] for row in rows]
    require(
        searcher.num_segments == 1 and searcher.num_docs == len(rows),
        "tantivy's index is not whole",
    )

    def search(query: str, k: int) -> list:
        hits = searcher.search(index.parse_query(query, ["text"]), k, count=False).hits
        return [(ids[address.doc], score) for score, address in hits]

    return one_by_one(search)


def pisa(rows: list[dict], scratch: Path) -> Timer:
    import pandas
    from pyterrier_pisa import PisaIndex

    index = PisaIndex(str(scratch / "pisa"), text_field="text", stemmer="porter2", threads=2)
    with _silenced():
        index.index({"docno": row["_id"], "text": _text(row)} for row in rows)
        retriever = index.bm25(num_results=10, threads=1)
    require(index.num_docs() == len(rows), "PISA skipped documents")
    return batched(
        lambda queries, k: retriever(
            pandas.DataFrame({"qid": map(str, range(len(queries))), "query": queries})
        )
    )


def bm25s(rows: list[dict], scratch: Path) -> Timer:
    import bm25s
    import numpy
    import Stemmer

    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    model, ids = bm25s.BM25(backend="numba"), numpy.array([row["_id"] for row in rows], object)
    model.index(bm25s.tokenize(list(map(_text, rows)), **options), show_progress=False)

    def search(queries: list[str], k: int) -> object:
        tokens = bm25s.tokenize(queries, return_ids=False, **options)
        found, scores = model.retrieve(tokens, k=k, n_threads=1, show_progress=False)
        return ids[found], scores

    return batched(search)


@contextmanager
def _silenced() -> Iterator[None]:
    """PISA logs from C++, past Python's streams."""
    kept = {stream: os.dup(stream) for stream in (1, 2)}
    with Path(os.devnull).open("w") as nowhere:
        for stream in kept:
            os.dup2(nowhere.fileno(), stream)
    try:
        yield
    finally:
        for stream, copy in kept.items():
            os.dup2(copy, stream)
            os.close(copy)


def _text(row: dict) -> str:
    return f"{row['title']} {row['text']}"
