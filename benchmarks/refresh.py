"""How soon a crawl is of use, and how few requests keep it current."""

import random
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from aiohttp import web

import orbseek
from benchmarks.judged import judged_sets
from benchmarks.measure import require, timed
from benchmarks.resilience import hosts
from benchmarks.setup import ORBSEEK, served
from benchmarks.together import mean_reciprocal_rank

PAGES, CHANGED = 10_000, 100
SITEMAPS = 1, 10, 40


def main(options) -> None:
    if "early" in (options.on or ["early"]):
        early(options.seed)
    if "changed" in (options.on or ["changed"]):
        for sitemaps in SITEMAPS:
            with tempfile.TemporaryDirectory() as data:
                changed(Path(data), sitemaps, random.Random(options.seed))


def early(seed: int) -> None:
    """The questions on `java`, asked of the first tenth of its crawl."""
    judged = next(one for one in judged_sets(["questions"], seed) if one.corpus == "java")
    url = served(["java"])[0].url
    with tempfile.TemporaryDirectory() as whole, tempfile.TemporaryDirectory() as part:
        pages = orbseek.run(url, whole).crawl.stored
        orbseek.run(url, part, max_pages=pages // 10)
        full, tenth = (mean_reciprocal_rank(orbseek.open(data), judged) for data in (whole, part))
    print(f"MRR@10 {tenth:.3f} with a tenth of java, {full:.3f} with all: {tenth / full:.0%}")


def changed(data: Path, sitemaps: int, chance: random.Random) -> None:
    """A site of 10,000 pages, of which a random 1% are edited after its first crawl."""
    start = datetime(2024, 1, 1, tzinfo=UTC)
    dates = [start + timedelta(minutes=n) for n in range(PAGES)]
    edited, asked = set(), []

    def listing(root: str, entry: str, rows: list[tuple[str, datetime]]) -> web.Response:
        body = "".join(
            f"<{entry}><loc>{url}</loc><lastmod>{date.isoformat()}</lastmod></{entry}>"
            for url, date in rows
        )
        return web.Response(text=f"<{root}>{body}</{root}>", content_type="application/xml")

    async def answer(request: web.BaseRequest) -> web.Response:
        asked.append(request.path)
        name, _, number = request.path.strip("/").partition("-")
        site = request.url.origin()
        if name == "sitemap.xml" and sitemaps > 1:
            rows = [(f"{site}/part-{n}", max(dates[n::sitemaps])) for n in range(sitemaps)]
            return listing("sitemapindex", "sitemap", rows)
        if name in ("sitemap.xml", "part"):
            own = range(int(number or 0), PAGES, sitemaps)
            return listing("urlset", "url", [(f"{site}/page-{n}", dates[n]) for n in own])
        if name == "robots.txt":
            return web.Response(status=404)
        word = "revised" if number and int(number) in edited else "original"
        text = f"<title>Page {number}</title><p>The {word} text of item{number}."
        return web.Response(text=text, content_type="text/html")

    with hosts(1, answer) as (url,):
        timed(ORBSEEK, "run", url, "--data", data, "--max-pages", 2 * PAGES)
        edited.update(chance.sample(range(PAGES), CHANGED))
        for number in edited:
            dates[number] = datetime.now(UTC)
        asked.clear()
        run = timed(ORBSEEK, "run", "--changed", "--data", data)
    found = orbseek.open(data).search("revised").total
    require(found == CHANGED, f"{found} of {CHANGED} changes were found")
    print(f"run --changed, sitemaps: {sitemaps:3}; {len(asked)} requests in {run.seconds:.1f} s")
