"""Ten times the size: time for each document, and anonymous memory over all processes."""

import json
import multiprocessing
import socket
import tempfile
from pathlib import Path

import numpy as np
from aiohttp import web

from benchmarks.corpora import PASSAGE
from benchmarks.measure import require, timed
from benchmarks.setup import ORBSEEK
from indexer.analysis.stopwords import stop_words

PASSAGES, PAGES = 8_000_000, 1_000_000
# Zipf's law with this exponent keeps meeting new words, as real text does (Heaps' law).
ZIPF, SHIFT = 1.45, 60
SYLLABLES = [a + b for a in "bcdfghjklmnprstvz" for b in "aeiou"]
COMMON = sorted(stop_words("en"), key=lambda word: (len(word), word))[:30]
CHILDREN, CROSS_LINKS = 10, 10


def main(options) -> None:
    for name in options.on or ["passages", "site"]:
        size, trial = {"passages": (PASSAGES, build), "site": (PAGES, crawl)}[name]
        for count in size // 10, size:
            with tempfile.TemporaryDirectory() as scratch:
                for step, run in trial(count, Path(scratch), options.seed):
                    each = run.seconds / count * 1e6
                    print(
                        f"{count:>9,} {name}, {step:8}{run.seconds:8.2f} s",
                        f"{each:8.1f} µs each{run.megabytes:6.0f} MB",
                        flush=True,
                    )


def word(rank: int) -> str:
    if rank < len(COMMON):
        return COMMON[rank]
    letters = ""
    while rank:
        rank, syllable = divmod(rank, len(SYLLABLES))
        letters += SYLLABLES[syllable]
    return letters


def ranks(chance: np.random.Generator, count: int) -> np.ndarray:
    return np.minimum(chance.pareto(ZIPF - 1, count) * SHIFT, 1e12).astype(np.int64)


def build(count: int, scratch: Path, seed: int):
    chance, source, data = np.random.default_rng(seed), scratch / "passages.jsonl", scratch / "data"
    usual = np.array(list(map(word, range(1_000_000))), object)
    with source.open("w") as file:
        for first in range(0, count, 10_000):
            drawn = ranks(chance, 10_000 * PASSAGE)
            words, rare = usual[np.minimum(drawn, len(usual) - 1)], drawn >= len(usual)
            words[rare] = list(map(word, drawn[rare].tolist()))
            for id, text in enumerate(words.reshape(-1, PASSAGE).tolist(), first):
                file.write(f'{{"_id": "p{id:08}", "text": "{" ".join(text)}"}}\n')
    yield "import", timed(ORBSEEK, "import", source, "--data", data)
    source.unlink()
    built = timed(ORBSEEK, "build", "--data", data, "--json")
    require(json.loads(built.output)["documents"] == count, "passages are missing")
    print(f"{count:>9,} passages have {json.loads(built.output)['terms']:,} terms")
    yield "build", built
    yield "search", timed(ORBSEEK, "search", *text[:3], "--data", data)


def crawl(count: int, scratch: Path, seed: int):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.get_context("fork").Process(target=serve, args=(listener, count))
        server.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            crawled = timed(
                ORBSEEK, "crawl", url, "--max-pages", count + 1, "--data", scratch, "--json"
            )
        finally:
            server.kill()
    require(json.loads(crawled.output)["stored"] == count, f"pages are missing: {crawled.output}")
    yield "crawl", crawled
    yield "build", timed(ORBSEEK, "build", "--data", scratch)


def serve(listener: socket.socket, count: int) -> None:
    """A tree of pages, each with words of its own and links across."""
    words = list(map(word, ranks(np.random.default_rng(0), 1_000_003).tolist()))

    async def page(request: web.Request) -> web.Response:
        number = int(request.match_info.get("number", 0))
        children = range(CHILDREN * number + 1, min(CHILDREN * (number + 1) + 1, count))
        across = (hash((number, link)) % (count - 1) + 1 for link in range(CROSS_LINKS))
        links = " ".join(
            f'<a href="/{to}-{word(to)}">{words[to]}</a>' for to in (*children, *across)
        )
        start = number * 101 % (len(words) - 100)
        text = " ".join(words[start : start + 100])
        return web.Response(
            text=f"<html lang=en><title>{word(number)}</title><p>{text}<p>{links}",
            content_type="text/html",
        )

    app = web.Application()
    app.add_routes([web.get("/", page), web.get(r"/{number:\d+}-{name}", page)])
    web.run_app(app, sock=listener, print=None, access_log=None)
