"""`run`, `crawl` and `build`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import click

import orbseek
from crawler.settings import SCOPES
from orbcore.errors import LockedError
from orbcore.interrupts import ReliableInterrupts
from orbseek.cli.options import (
    ERROR,
    INTERRUPTED,
    NOT_PUBLISHED,
    Where,
    count_option,
    file_option,
    given,
    json_option,
    repeatable,
    together,
    where,
)
from orbseek.terminal import crawls, reports
from orbseek.terminal.output import is_interactive, notice, show_json
from orbseek.terminal.progress import watching
from orbseek.terminal.termination import Terminated, Termination

if TYPE_CHECKING:
    from crawler.report import CrawlReport

# Seconds that a build's thread waits for the GIL between two compiled loops. It applies to the
# whole process, so only the commands set it.
BUILD_SWITCH_INTERVAL = 0.0003

crawl_options = together(
    click.argument("urls", nargs=-1, metavar="[URL]..."),
    file_option("--seeds-file", "More URLs, one on each line."),
    click.option("--scope", type=click.Choice(SCOPES), help="How far to go; at first, the folder."),
    repeatable("--host", "hosts", metavar="HOST", help="Crawl this host too."),
    repeatable("--include", metavar="REGEX", help="Fetch only URLs that match."),
    repeatable("--exclude", metavar="REGEX", help="Skip URLs that match."),
    count_option("--max-pages", None, "The most for a seed."),
    count_option("--max-depth", None, "Links from a seed.", least=0),
    count_option("--max-pages-per-host", None, "The most from one host.", least=0),
    count_option("--max-seconds", None, "Then stop; the next run resumes.", least=0),
    click.option(
        "--changed", is_flag=True, help="Fetch only what sitemaps and feeds say has changed."
    ),
)
semantic_option = click.option(
    "--semantic/--no-semantic",
    default=None,
    help="Search by meaning too, from now on. It needs the semantic extra.",
)
force_option = click.option(
    "--force", is_flag=True, help="Build and publish, even if it is unchanged or looks worse."
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Do the heavy work on this Dask scheduler's workers."
)
_STATUSES = {"failed": ERROR, "refused": NOT_PUBLISHED, "interrupted": INTERRUPTED}


@click.command()
@crawl_options
@force_option
@semantic_option
@cluster_option
@where
@json_option
def run(json: bool, **options: Any) -> None:
    """Crawl and build. At a terminal, search meanwhile.

    URLs are added to the remembered seeds. With none, all those are run.
    """
    from orbseek.config import load

    def show_crawl(crawled: CrawlReport) -> None:
        progress.clear()
        notice(*crawled.notices)
        if not json:
            crawls.show_crawl(crawled)
        if termination.asked:
            raise Terminated
        if crawled.interrupted:
            notice("Building from the pages so far. Press Ctrl-C again to exit.")
        sys.setswitchinterval(BUILD_SWITCH_INTERVAL)

    config = load(options["data"], options["config"])
    has_prompt, was_open = is_interactive() and not json and not options["changed"], False
    start = partial(orbseek.run, **given(options))
    with (
        _skipping_if_locked(options["changed"], json),
        Termination() as termination,
        watching() as progress,
    ):
        if has_prompt:
            from orbseek.terminal.prompt import run_beside_prompt

            report, was_open = run_beside_prompt(start, config, progress, show_crawl)
        else:
            report = start(progress=progress, on_crawled=show_crawl)
    if json:
        show_json(report)
    elif report.build.outcome != "refused":
        reports.show_build(report.build)
    if report.build.outcome == "refused":
        from orbseek.api.build import NotPublishedError

        notice(str(NotPublishedError(report.build, config.folder)))
    elif has_prompt:
        from orbseek.terminal.prompt import run_prompt

        if not was_open:
            run_prompt(orbseek.Index(config, compiled=False))
        if report.outcome == "interrupted":
            return
    sys.exit(_STATUSES.get(report.outcome, 0))


@click.command()
@crawl_options
@cluster_option
@where
@json_option
def crawl(json: bool, **options: Any) -> None:
    """Fetch and store pages. An unfinished crawl resumes."""
    from orbseek.api.run import failed_outcome, recorded_crawl

    with _skipping_if_locked(options["changed"], json), Termination(), watching() as progress:
        crawled = recorded_crawl(**given(options), progress=progress)
    notice(*crawled.notices)
    (show_json if json else crawls.show_crawl)(crawled)
    sys.exit(_STATUSES.get(failed_outcome(crawled), 0))


@click.command()
@force_option
@semantic_option
@cluster_option
@where
@json_option
def build(
    force: bool, semantic: bool | None, cluster: str | None, json: bool, **where: Unpack[Where]
) -> None:
    """Index and rank the stored pages.

    The result is published unless it is clearly worse than the live index.
    """
    with ReliableInterrupts():
        from orbseek.api.build import NotPublishedError

    sys.setswitchinterval(BUILD_SWITCH_INTERVAL)
    try:
        with Termination(), watching() as progress:
            built = orbseek.build(
                **where, force=force, semantic=semantic, cluster=cluster, progress=progress
            )
    except NotPublishedError as refusal:
        if json:
            show_json(refusal.report)
        notice(str(refusal))
        sys.exit(NOT_PUBLISHED)
    (show_json if json else reports.show_build)(built)


COMMANDS = run, crawl, build


@contextmanager
def _skipping_if_locked(is_refresh: bool, json: bool) -> Iterator[None]:
    """A refresh that meets another writer has not failed: the next will catch up."""
    try:
        yield
    except LockedError as error:
        if not is_refresh:
            raise
        if json:
            show_json({"outcome": "skipped", "summary": str(error)})
        else:
            notice(f"Skipped. {error}")
        sys.exit(0)
