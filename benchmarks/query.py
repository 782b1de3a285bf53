"""Warm queries through the Python API, from the query string to ids and scores, on one thread.

Every round samples new queries, so a word that no earlier query had is looked up afresh.
"""

import gc
import random
import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import orbseek
from benchmarks import corpora, peers
from benchmarks.judged import JUDGED_DIR
from benchmarks.measure import compare
from benchmarks.setup import SITES, served
from indexer.analysis.stopwords import stop_words
from searcher.evaluation.queries import read_queries

QUERIES = 2000


def main(options) -> None:
    for name in options.on or ["python", "java", "pages", "passages"]:
        with tempfile.TemporaryDirectory() as scratch:
            index, rows = indexed(name, Path(scratch, "data"))
            races(name, index, rows, Path(scratch), options)


def indexed(name: str, data: Path) -> tuple[orbseek.Index, list[dict]]:
    """An index of a site or a corpus, and the same text for the peers."""
    if name in SITES:
        orbseek.crawl(served([name])[0].url, data)
    else:
        orbseek.import_documents([corpora.corpus(name)], data=data)
    orbseek.build(data)
    index = orbseek.open(data)
    if name in SITES:
        ids = map(index.snapshot().pages.id, range(len(index)))
        return index, [{"_id": id, "title": "", "text": index.text(id)} for id in ids]
    return index, [
        row | {"site": "".join(row["_id"].split("/")[2:3])} for row in corpora.rows(name)
    ]


def races(name: str, index: orbseek.Index, rows: list[dict], scratch: Path, options) -> None:
    chance = random.Random(options.seed)
    draw = partial(words, rows, chance)

    def race(
        label: str, sides: dict, query: Callable[[], str], k: int = 10, count: int = QUERIES
    ) -> None:
        micros = {side: [] for side in sides}
        gc.freeze()  # or some side's query would pay for a sweep of the benchmark's own rows
        for _ in range(options.rounds + 1):  # the first round warms up
            queries = [query() for _ in range(count)]
            for side, timer in sides.items():
                micros[side].append(timer(queries, k))
        means = {side: np.median(np.mean(own[1:], axis=1)) for side, own in micros.items()}
        compare(f"{name}, {label}, mean", means, "µs")
        if "PISA" not in sides:  # a batch has one time for all its queries
            tails = {side: np.percentile(own[1:], 99) for side, own in micros.items()}
            compare(f"{name}, {label}, p99", tails, "µs")

    ours = peers.one_by_one(
        lambda query, k: [(hit.id, hit.score) for hit in index.search(query, k)]
    )
    both = {"orbseek": ours, "tantivy": peers.tantivy(rows, scratch)}
    race("top 10", both, lambda: " ".join(draw()))
    if name == "java" and (path := JUDGED_DIR / "questions/java-so/queries.jsonl").exists():
        # As plain words, or tantivy would refuse some. Each round has its own share of them.
        questions = [" ".join(re.findall(r"[^\W_]+", one)) for one in read_queries(path).values()]
        questions = [re.sub(r"\b(AND|OR|NOT|IN)\b", lambda m: m[0].lower(), q) for q in questions]
        race("questions", both, questions.pop, count=len(questions) // (options.rounds + 1))
    if name in SITES:
        return
    batches = {
        "orbseek": first_stage(index, scratch),
        "PISA": peers.pisa(rows, scratch),
        "bm25s": peers.bm25s(rows, scratch),
    }
    race("top 10 in a batch", batches, lambda: " ".join(draw()))
    race("phrase", both, lambda: '"{}"'.format(" ".join(draw(stop=frozenset()))))
    race("AND", both, lambda: " AND ".join(draw()))
    race("top 1,000", both, lambda: " ".join(draw()), k=1000, count=300)
    if name == "pages":
        race("filtered", both, lambda: f"+({' '.join(draw())}) +site:{chance.choice(list(SITES))}")
        for label, call, query in [
            (
                "snippets",
                lambda q, k: [hit.as_json() for hit in index.search(q, k)],
                lambda: " ".join(draw()),
            ),
            ("completion", index.complete, lambda: draw()[0][: chance.randint(2, 5)]),
            ("spelling", lambda q, k: index.search(q, k).suggestion, lambda: slip(draw(), chance)),
        ]:
            race(label, {"orbseek": peers.one_by_one(call)}, query, count=300)


def first_stage(index: orbseek.Index, scratch: Path) -> peers.Timer:
    """`search_many` with `rescore = 0`, which is PISA's and bm25s's work. It opens the index again,
    so it remembers no word from another race."""
    (config := scratch / "first-stage.toml").write_text("[search]\nrescore = 0\n")
    own = orbseek.open(index.snapshot().generation.folder.path, config=config)
    return peers.batched(
        lambda queries, k: [
            [(hit.id, hit.score) for hit in hits] for hits in own.search_many(queries, k)
        ]
    )


def words(rows: list[dict], chance: random.Random, stop: frozenset = stop_words("en")) -> list[str]:
    """Two to four neighbouring words of some document, leaving out stop words."""
    while True:
        text, size = chance.choice(rows)["text"], chance.randint(2, 4)
        start = chance.randrange(len(text) + 1)
        found = re.findall(r"\w+", text[start : start + 300].lower())[1:-1]
        found = [word for word in found if word not in stop][:size]
        if len(found) == size and all(re.fullmatch("[a-z]{2,}", word) for word in found):
            return found


def slip(words: list[str], chance: random.Random) -> str:
    """The words, with one letter of the longest mistyped."""
    longest = max(words, key=len)
    at = chance.randrange(len(longest))
    return " ".join(words).replace(
        longest, longest[:at] + chance.choice("aeioustnr") + longest[at + 1 :]
    )
