"""The commands that write to the data folder, and `status`."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

import orbseek
from orbseek.cli.options import ERROR, INTERRUPTED, ConfigFile, Data, Json
from orbseek.terminal import reports
from orbseek.terminal.progress import watching

if TYPE_CHECKING:
    from crawler.report import CrawlReport

app = Typer()

Urls = Annotated[
    list[str] | None, Argument(metavar="[URL]...", help="Seeds to add to the remembered ones.")
]
Include = Annotated[
    list[str] | None, Option(metavar="REGEX", help="Fetch only URLs that match. Repeatable.")
]
Exclude = Annotated[
    list[str] | None, Option(metavar="REGEX", help="Skip URLs that match. Repeatable.")
]
MaxPages = Annotated[int | None, Option(min=1, metavar="N", help="The most pages for each seed.")]
MaxDepth = Annotated[int | None, Option(min=0, metavar="N", help="The most links from a seed.")]


@app.command()
def run(
    urls: Urls = None,
    include: Include = None,
    exclude: Exclude = None,
    max_pages: MaxPages = None,
    max_depth: MaxDepth = None,
    data: Data = None,
    config: ConfigFile = None,
    json: Json = False,
) -> None:
    """Crawl, build, and at a terminal open the search prompt."""
    crawled = _crawl(urls, include, exclude, max_pages, max_depth, data, config)
    if not json:
        reports.show_crawl(crawled)
    if crawled.interrupted:
        reports.notice("Building from the pages so far. Press Ctrl-C again to exit.")
    with watching() as progress:
        built = orbseek.build(data, config=config, progress=progress)
    if json:
        reports.show_json({"crawl": crawled, "build": built})
    else:
        reports.show_build(built)
        if sys.stdin.isatty() and sys.stdout.isatty():
            from orbseek.terminal.prompt import Prompt

            Prompt(orbseek.open(data, config=config)).run()
            crawled.interrupted = False
    _exit_after(crawled)


@app.command()
def crawl(
    urls: Urls = None,
    include: Include = None,
    exclude: Exclude = None,
    max_pages: MaxPages = None,
    max_depth: MaxDepth = None,
    data: Data = None,
    config: ConfigFile = None,
    json: Json = False,
) -> None:
    """Fetch and store pages. An unfinished crawl resumes."""
    crawled = _crawl(urls, include, exclude, max_pages, max_depth, data, config)
    (reports.show_json if json else reports.show_crawl)(crawled)
    _exit_after(crawled)


@app.command()
def build(data: Data = None, config: ConfigFile = None, json: Json = False) -> None:
    """Index and rank the stored pages, and publish the result."""
    with watching() as progress:
        built = orbseek.build(data, config=config, progress=progress)
    (reports.show_json if json else reports.show_build)(built)


@app.command()
def status(data: Data = None, config: ConfigFile = None, json: Json = False) -> None:
    """Show the seeds, the stored pages and the live index."""
    (reports.show_json if json else reports.show_status)(orbseek.status(data, config=config))


def _crawl(
    urls: Urls,
    include: Include,
    exclude: Exclude,
    max_pages: MaxPages,
    max_depth: MaxDepth,
    data: Data,
    config: ConfigFile,
) -> "CrawlReport":
    with watching() as progress:
        crawled = orbseek.crawl(
            urls or (),
            data,
            config=config,
            include=include,
            exclude=exclude,
            max_pages=max_pages,
            max_depth=max_depth,
            progress=progress,
        )
    for notice in crawled.notices:
        reports.notice(notice)
    return crawled


def _exit_after(crawled: "CrawlReport") -> None:
    if crawled.interrupted:
        raise Exit(INTERRUPTED)
    if any(seed.error for seed in crawled.seeds):
        raise Exit(ERROR)
