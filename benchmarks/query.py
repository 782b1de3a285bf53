"""Top 10, from the query string to ids and scores, on one thread."""

import random
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tantivy

import orbseek
from benchmarks.measure import compare
from benchmarks.setup import served
from indexer.analysis.stopwords import stop_words

QUERIES = 2000


def main(options) -> None:
    for site in served(options.on or ["python", "java"]):
        with tempfile.TemporaryDirectory() as scratch:
            orbseek.crawl(site.url, scratch + "/data")
            orbseek.build(scratch + "/data")
            index = orbseek.open(scratch + "/data")
            pages = index.snapshot().pages
            texts = {pages.id(page): index.text(pages.id(page)) for page in range(len(pages))}
            sides = {
                "orbseek": lambda query, index=index: [
                    (hit.id, hit.score) for hit in index.search(query)
                ],
                "tantivy": tantivy_search(texts, Path(scratch)),
            }
            race(site.name, sides, list(texts.values()), options)


def tantivy_search(texts: dict[str, str], folder: Path) -> Callable[[str], list]:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("text", tokenizer_name="en_stem")
    (folder / "tantivy").mkdir()
    index = tantivy.Index(schema.build(), str(folder / "tantivy"))
    writer = index.writer(1_000_000_000, 1)  # one segment, which is the fastest to search
    for text in texts.values():
        writer.add_document(tantivy.Document(text=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher, ids = index.searcher(), list(texts)

    def search(query: str) -> list:
        hits = searcher.search(index.parse_query(query, ["text"]), 10, count=False).hits
        return [(ids[address.doc], score) for score, address in hits]

    return search


def sample(texts: list[str], chance: random.Random) -> str:
    """Two to four neighbouring words of some text, without stop words."""
    while True:
        text = chance.choice(texts)
        start = chance.randrange(len(text) + 1)
        words = re.findall(r"\b[a-z]{2,}\b", text[start : start + 300].lower())[1:-1]
        words, size = [word for word in words if word not in stop_words("en")], chance.randint(2, 4)
        if len(words) >= size:
            return " ".join(words[:size])


def race(label: str, sides: dict, texts: list[str], options) -> None:
    chance, micros = random.Random(options.seed), {name: [] for name in sides}
    for _ in range(options.rounds + 1):  # the first round warms up
        queries = [sample(texts, chance) for _ in range(QUERIES)]
        for name, search in sides.items():
            micros[name].append([])
            for query in queries:
                started = time.perf_counter()
                search(query)
                micros[name][-1].append((time.perf_counter() - started) * 1e6)
    compare(
        f"{label}, mean",
        {name: np.median(np.mean(all[1:], axis=1)) for name, all in micros.items()},
        "µs",
    )
    compare(
        f"{label}, p99", {name: np.percentile(all[1:], 99) for name, all in micros.items()}, "µs"
    )
