"""The command that explains one page."""

from typing import Unpack

import click

import orbseek
from orbseek.cli.options import Where, json_option, where


@click.command()
@click.argument("url")
@click.argument("query", nargs=-1)
@where
@json_option
def why(url: str, query: tuple[str, ...], json: bool, **where: Unpack[Where]) -> None:
    """Show how a URL was found and what became of it; with a query, how it scores."""
    from orbseek.terminal import crawls, reports

    report = orbseek.why(url, " ".join(query) or None, **where)
    if json:
        reports.show_json(report)
        return
    crawls.show_why(report)
    if report.explanation:
        from orbseek.terminal.hits import show_explanation

        print()
        show_explanation(report.explanation)


why.ignore_unknown_options = True  # a query may hold -word
COMMANDS = (why,)
