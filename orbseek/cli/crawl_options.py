"""The arguments of the commands that crawl. They go straight to `orbseek.crawl`."""

from typing import Any

import click

from orbseek.cli.options import together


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
