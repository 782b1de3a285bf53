"""The arguments of the commands that crawl. They go straight to `orbseek.crawl`."""

from pathlib import Path
from typing import Any

import click

from crawler.settings import SCOPES
from orbseek.cli.options import together


def _repeatable(*names: str, metavar: str, help: str) -> Any:
    return click.option(
        *names,
        multiple=True,
        metavar=metavar,
        help=f"{help} Repeatable.",
        callback=lambda _, __, given: given or None,
    )


def _limit(name: str, least: int, help: str) -> Any:
    return click.option(name, type=click.IntRange(least), metavar="N", help=help)


crawl_options = together(
    click.argument("urls", nargs=-1, metavar="[URL]..."),
    click.option("--seeds-file", type=Path, metavar="FILE", help="More URLs, one on each line."),
    click.option("--scope", type=click.Choice(SCOPES), help="How far to go; at first, the folder."),
    _repeatable("--host", "hosts", metavar="HOST", help="Crawl this host too."),
    _repeatable("--include", metavar="REGEX", help="Fetch only URLs that match."),
    _repeatable("--exclude", metavar="REGEX", help="Skip URLs that match."),
    _limit("--max-pages", 1, "The most for a seed."),
    _limit("--max-depth", 0, "Links from a seed."),
    _limit("--max-pages-per-host", 0, "The most from one host."),
    _limit("--max-seconds", 0, "Then stop; the next run resumes."),
)
