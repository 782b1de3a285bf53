"""`orbseek crawl`, storing and extracting, against a spider that stores nothing."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchmarks.measure import compare, in_turn, require, timed
from benchmarks.setup import HERE, ORBSEEK, Site, served
from orbcore.store.documents import Document
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore

WGET_SAW_AN_ERROR_PAGE = 8


def main(options) -> None:
    for site in served(options.on or ["python", "java", "cpp"]):
        expected = wget_pages(site)
        sides = {
            "orbseek": partial(ours, site, expected),
            "CrawlSpider": partial(stock, site, len(expected)),
        }
        compare(f"{site.name}, {len(expected):,} pages", in_turn(sides, options.rounds))


def wget_pages(site: Site) -> set[str]:
    with tempfile.TemporaryDirectory() as scratch:
        timed(
            "wget",
            "-q",
            "-r",
            "-l",
            "inf",
            "-np",
            "-nH",
            site.own_urls,
            "-P",
            scratch,
            site.url,
            statuses=(0, WGET_SAW_AN_ERROR_PAGE),
        )
        return {f"/{path.relative_to(scratch)}" for path in Path(scratch).rglob("*.html")}


def ours(site: Site, expected: set[str], scratch: Path) -> float:
    run = timed(ORBSEEK, "crawl", site.url, "--data", scratch, "--json")
    with PageStore(DataFolder(scratch)) as store:
        urls = [Document.unpack(packed).id.decode() for packed in store.packed_documents()]
        copies = [source.decode() for source, _ in store.redirects()]  # identical pages too
    paths = {unquote(urlsplit(url).path) for url in urls + copies}
    missing = expected - paths - {path + "index.html" for path in paths}
    require(
        not missing, f"orbseek missed {len(missing)} of wget's pages, such as {sorted(missing)[:3]}"
    )
    require(
        json.loads(run.output)["stored"] == len(urls), "orbseek's report differs from its store"
    )
    return run.seconds


def stock(site: Site, expected: int, scratch: Path) -> float:
    run = timed(sys.executable, HERE / "stock_spider.py", site.url, cwd=scratch)
    require(
        int(run.output) >= 0.99 * expected,
        f"the spider reached {int(run.output)} of {expected} pages",
    )
    return run.seconds
