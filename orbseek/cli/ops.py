"""`status`, `rollback`, `check`, `backup` and `remove`."""

from pathlib import Path
from typing import Any, Unpack

import click

import orbseek
from orbseek.cli.options import Where, fail_for, json_option, repeatable, where
from orbseek.terminal import reports
from orbseek.terminal.output import notice, show_json
from orbseek.terminal.termination import Termination


@click.command()
@click.option(
    "--max-age", metavar="TIME", help="Fail if a seed has had no successful run for so long: 2d."
)
@where
@json_option
def status(max_age: str | None, json: bool, **where: Unpack[Where]) -> None:
    """Show the seeds, the pages, the live index and the latest runs."""
    from orbseek.config import load

    report = orbseek.status(**where, max_age=max_age)
    if json:
        show_json(report)
    else:
        reports.show_status(report, load(**where).folder)
        notice(*report.warnings)
    fail_for(report.problems)


@click.command()
@click.argument("generation", required=False)
@where
@json_option
def rollback(generation: str | None, json: bool, **where: Unpack[Where]) -> None:
    """Make the previous index live again, or the GENERATION named."""
    report = orbseek.rollback(**where, to=generation)
    (show_json if json else reports.show_rollback)(report)


@click.command()
@where
@json_option
def check(json: bool, **where: Unpack[Where]) -> None:
    """Verify the stored pages and the indexes. Nothing is changed."""
    report = orbseek.check(**where)
    (show_json if json else reports.show_check)(report)
    fail_for(report.problems)


@click.command()
@click.argument("destination", type=Path)
@where
@json_option
def backup(destination: Path, json: bool, **where: Unpack[Where]) -> None:
    """Copy the data to a new folder. A crawl or a build may be running."""
    with Termination():
        report = orbseek.backup(destination, **where)
    notice(*report.notices)
    (show_json if json else reports.show_backup)(report)


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@repeatable("--prefix", "prefixes", metavar="URL", help="It, and all under it.")
@click.option("--dry-run", is_flag=True, help="Count, but change nothing.")
@click.option("--lift", is_flag=True, help="End the ban, so that crawls may store them again.")
@where
@json_option
def remove(json: bool, **options: Any) -> None:
    """Take pages out of the store and the results, and keep them out."""
    (show_json if json else reports.show_removal)(orbseek.remove(**options))


COMMANDS = status, rollback, check, backup, remove
