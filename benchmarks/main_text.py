"""How well an article is told from the rest of a page that is alone on its site.

The labelled pages are Scrapinghub's article-extraction-benchmark, as `main-text` in JUDGED_DIR. The
figures are its own: precision and recall of word 4-grams, averaged over pages. Manuals are no
articles, so their pages are held to what they keep when their site's template is known.
"""

import gzip
import json
import random
import re
import tempfile
import time
from collections import Counter
from statistics import mean
from urllib.parse import urlsplit

import numpy as np

import orbseek
from benchmarks.judged import JUDGED_DIR
from benchmarks.measure import require
from benchmarks.setup import SITES, served
from crawler.extract.html import extract
from indexer.corpus.articles import flag_asides
from indexer.corpus.blocks import blocks_of
from indexer.shard import shard_of
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore, squeeze
from searcher.readers.pages import content

FOLDER = JUDGED_DIR / "main-text"
MANUAL_PAGES = 60


def main(options) -> None:
    require(FOLDER.is_dir(), f"{FOLDER} is missing; set JUDGED_DIR to the folder that holds it")
    rows = list(map(json.loads, (FOLDER / "truth.jsonl").read_text().splitlines()))
    pages = {row["url"]: gzip.decompress((FOLDER / row["file"]).read_bytes()) for row in rows}
    texts = dict(zip(pages, main_texts(pages), strict=True))
    hosts = sorted({urlsplit(url).netloc for url in pages})
    for name, chosen in ("tuned on", hosts[::2]), ("held out", hosts[1::2]), ("all", hosts):
        some = [row for row in rows if urlsplit(row["url"]).netloc in chosen]
        _report(name, [overlap(texts[row["url"]], row["text"]) for row in some])
    print(f"finding the article: {_milliseconds(pages):.2f} ms of CPU a page")

    for site in served(options.on or list(SITES)):
        files = sorted(site.folder.rglob("*.html"))
        bodies = [
            path.read_bytes() for path in random.Random(options.seed).sample(files, MANUAL_PAGES)
        ]
        together = main_texts({f"http://a.test/{n}": body for n, body in enumerate(bodies)})
        alone = main_texts({f"http://a{n}.test/": body for n, body in enumerate(bodies)})
        _report(site.name, list(map(overlap, alone, together, strict=True)))


def main_texts(pages: dict[str, bytes]) -> list[str]:
    """They are stored directly, as an import would obey those that say noindex."""
    with tempfile.TemporaryDirectory() as data:
        folder = DataFolder(data)
        with (
            folder.writing(),
            PageStore(folder, write=True) as store,
            store.transaction(write=True) as txn,
        ):
            for url, body in pages.items():
                store.put_document(txn, extract(url, body, "text/html; charset=utf-8"))
        orbseek.build(data)
        with orbseek.open(data) as index:
            snapshot = index.snapshot()
            documents = (snapshot.pages.document(snapshot.page(url)) for url in pages)
            return ["\n".join(content(document)) for document in documents]


def overlap(text: str, truth: str) -> tuple[float, float]:
    found, wanted = _shingles(text), _shingles(truth)
    shared = (found & wanted).total()
    return shared / found.total(), shared / wanted.total()


def _shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(len(words) - 3, 1)))


def _milliseconds(pages: dict[str, bytes]) -> float:
    shard = shard_of([squeeze(extract(*page).pack()) for page in pages.items()])
    blocks = blocks_of(shard, np.arange(shard.pages))
    started = time.process_time()
    flag_asides(shard, blocks, np.ones(shard.pages, bool))
    return 1000 * (time.process_time() - started) / shard.pages


def _report(name: str, scores: list[tuple[float, float]]) -> None:
    precision, recall = map(mean, zip(*scores, strict=True))
    print(
        f"{name:9}{len(scores):4} pages: precision {precision:.3f}, recall {recall:.3f}", flush=True
    )
