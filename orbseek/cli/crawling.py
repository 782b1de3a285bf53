"""The commands that write to the data folder, and `status`."""

import sys
from typing import TYPE_CHECKING, Any, Unpack

import click

import orbseek
from orbseek.cli.crawl_options import crawl_options
from orbseek.cli.options import ERROR, INTERRUPTED, NOT_PUBLISHED, Where, json_option, where
from orbseek.terminal import reports
from orbseek.terminal.progress import watching
from orbseek.terminal.termination import Termination

if TYPE_CHECKING:
    from crawler.report import CrawlReport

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
@cluster_option
@where
@json_option
def run(json: bool, **options: Any) -> None:
    """Crawl, build, and at a terminal open the search prompt.

    URLs are added to the remembered seeds. With none, all those are run.
    """
    from orbseek.building import NotPublishedError
    from orbseek.config import load

    def show_crawl(crawled: "CrawlReport") -> None:
        progress.clear()
        _show_notices(crawled)
        if not json:
            reports.show_crawl(crawled)
        if termination.asked:
            raise KeyboardInterrupt
        if crawled.interrupted:
            reports.notice("Building from the pages so far. Press Ctrl-C again to exit.")

    where = Where(data=options["data"], config=options["config"])
    with Termination() as termination, watching() as progress:
        report = orbseek.run(**options, progress=progress, on_crawled=show_crawl)
    if json:
        reports.show_json(report)
    elif report.build.outcome != "refused":
        reports.show_build(report.build)
    if report.build.outcome == "refused":
        reports.notice(str(NotPublishedError(report.build, load(**where).folder)))
    elif sys.stdin.isatty() and sys.stdout.isatty() and not json:
        from orbseek.terminal.prompt import Prompt

        Prompt(orbseek.open(**where)).run()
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
    from orbseek import running

    with Termination(), watching() as progress:
        crawled = running.crawl(**options, progress=progress)
    _show_notices(crawled)
    (reports.show_json if json else reports.show_crawl)(crawled)
    sys.exit(_STATUSES.get(running.mishap(crawled), 0))


@click.command()
@force_option
@cluster_option
@where
@json_option
def build(force: bool, cluster: str | None, json: bool, **where: Unpack[Where]) -> None:
    """Index and rank the stored pages, and publish the result unless it is clearly worse."""
    from orbseek.building import NotPublishedError

    try:
        with Termination(), watching() as progress:
            built = orbseek.build(**where, force=force, cluster=cluster, progress=progress)
    except NotPublishedError as refusal:
        if json:
            reports.show_json(refusal.report)
        reports.notice(str(refusal))
        sys.exit(NOT_PUBLISHED)
    (reports.show_json if json else reports.show_build)(built)


@click.command()
@click.option(
    "--max-age", metavar="TIME", help="Fail if a seed has had no successful run for so long: 2d."
)
@where
@json_option
def status(max_age: str | None, json: bool, **where: Unpack[Where]) -> None:
    """Show the seeds, the stored pages, the live index and the latest runs."""
    report = orbseek.status(**where, max_age=max_age)
    (reports.show_json if json else reports.show_status)(report)
    fail_for(report.problems)


COMMANDS = run, crawl, build, status


def fail_for(problems: list[str]) -> None:
    sys.stdout.flush()
    for problem in problems:
        reports.notice(problem)
    if problems:
        sys.exit(ERROR)


def _show_notices(crawled: "CrawlReport") -> None:
    for notice in crawled.notices:
        reports.notice(notice)
