"""The commands that write to the data folder, and `status`."""

import sys
from typing import TYPE_CHECKING, Any, Unpack

import click

import orbseek
from orbseek.cli.options import ERROR, INTERRUPTED, Where, json_option, together, where
from orbseek.terminal import reports
from orbseek.terminal.progress import watching

if TYPE_CHECKING:
    from crawler.report import CrawlReport


def _patterns(name: str, help: str) -> Any:
    return click.option(
        name, multiple=True, metavar="REGEX", help=help, callback=lambda _, __, given: given or None
    )


crawl_options = together(
    click.argument("urls", nargs=-1, metavar="[URL]..."),
    _patterns("--include", "Fetch only URLs that match. Repeatable."),
    _patterns("--exclude", "Skip URLs that match. Repeatable."),
    click.option("--max-pages", type=click.IntRange(1), metavar="N", help="The most for a seed."),
    click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Links from a seed."),
)


@click.command()
@crawl_options
@where
@json_option
def run(json: bool, **options: Any) -> None:
    """Crawl, build, and at a terminal open the search prompt.

    URLs are added to the remembered seeds. With none, all those are run.
    """
    crawled, where = _crawl(options), Where(data=options["data"], config=options["config"])
    if not json:
        reports.show_crawl(crawled)
    if crawled.interrupted:
        reports.notice("Building from the pages so far. Press Ctrl-C again to exit.")
    with watching() as progress:
        built = orbseek.build(**where, progress=progress)
    if json:
        reports.show_json({"crawl": crawled, "build": built})
    else:
        reports.show_build(built)
        if sys.stdin.isatty() and sys.stdout.isatty():
            from orbseek.terminal.prompt import Prompt

            Prompt(orbseek.open(**where)).run()
            crawled.interrupted = False
    _exit_after(crawled)


@click.command()
@crawl_options
@where
@json_option
def crawl(json: bool, **options: Any) -> None:
    """Fetch and store pages. An unfinished crawl resumes."""
    crawled = _crawl(options)
    (reports.show_json if json else reports.show_crawl)(crawled)
    _exit_after(crawled)


@click.command()
@where
@json_option
def build(json: bool, **where: Unpack[Where]) -> None:
    """Index and rank the stored pages, and publish the result."""
    with watching() as progress:
        built = orbseek.build(**where, progress=progress)
    (reports.show_json if json else reports.show_build)(built)


@click.command()
@where
@json_option
def status(json: bool, **where: Unpack[Where]) -> None:
    """Show the seeds, the stored pages and the live index."""
    (reports.show_json if json else reports.show_status)(orbseek.status(**where))


COMMANDS = run, crawl, build, status


def _crawl(options: dict[str, Any]) -> "CrawlReport":
    with watching() as progress:
        crawled = orbseek.crawl(**options, progress=progress)
    for notice in crawled.notices:
        reports.notice(notice)
    return crawled


def _exit_after(crawled: "CrawlReport") -> None:
    if crawled.interrupted:
        sys.exit(INTERRUPTED)
    if any(seed.error for seed in crawled.seeds):
        sys.exit(ERROR)
