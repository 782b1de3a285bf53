"""Searches with their totals and facets, on a million generated documents with dates and metadata.

Query words are drawn from the documents, so many are on a large share of them. Times are the CPU
time of one thread, from the query string to the ids, total and facets.
"""

import json
import random
import time
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice

import numpy as np

import orbseek
from benchmarks.corpora import PASSAGE
from benchmarks.scale import COMMON, ranks, word
from benchmarks.setup import SITES_DIR

DOCUMENTS, QUERIES, BATCH = 1_000_000, 1000, 10_000
THREE = ("site", "author", "tags")
REQUESTS = {
    "total": {},
    "total, three facets": {"facets": THREE},
    "and two filters": {"facets": THREE, "filters": {"after": "2020-06", "kind": "kind 1"}},
    "and by date": {"facets": THREE, "sort": "date"},
}


def main(options) -> None:
    data, source = SITES_DIR / "dated", SITES_DIR / "dated.jsonl"
    if not data.exists():
        SITES_DIR.mkdir(exist_ok=True)
        with source.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in documents())
        orbseek.import_documents(source, data)
        source.unlink()
    started = time.process_time()
    orbseek.build(data, force=True)
    print(f"The build took {time.process_time() - started:.1f} s of CPU.")
    measure(orbseek.open(data), random.Random(options.seed))


def measure(index: orbseek.Index, chance: random.Random) -> None:
    index.snapshot().warm_up()
    texts = [row["text"].split() for row in islice(documents(), BATCH)]
    texts = [[one for one in text if one not in COMMON] for text in texts]
    for label, request in REQUESTS.items():
        times, totals = [], []
        for text in chance.sample(texts, QUERIES):
            query, started = " ".join(text[: chance.randint(1, 4)]), time.thread_time()
            hits = index.search(query, **request)
            totals.append(hits.total)
            assert len(hits.facets) == len(request.get("facets", ()))
            times.append((time.thread_time() - started) * 1000)
        median, p99 = np.percentile(times, [50, 99])
        print(
            f"{label:22}median {median:5.1f} ms, p99 {p99:5.1f} ms;",
            f"median total {np.median(totals):,.0f}, largest {max(totals):,}",
        )


def documents() -> Iterator[dict]:
    """Of 200 sites, 20,000 authors, 500 tags with up to four each, 5 kinds, and 25 years."""
    numbers, chance = np.random.default_rng(0), random.Random(0)
    usual = np.array(list(map(word, range(200_000))), object)
    for first in range(0, DOCUMENTS, BATCH):
        texts = usual[ranks(numbers, BATCH * PASSAGE) % len(usual)].reshape(BATCH, -1).tolist()
        for number, text in enumerate(texts, first):
            yield {
                "url": f"https://site{chance.randrange(200)}.test/{number}",
                "text": " ".join(text),
                "date": str(date(2002, 1, 1) + timedelta(chance.randrange(25 * 365))),
                "author": f"Author {chance.randrange(20_000)}",
                "tags": [f"tag {chance.randrange(500)}" for _ in range(chance.randrange(5))],
                "kind": f"kind {chance.randrange(5)}",
            }
