"""The commands that keep an index running."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import click

import orbseek
from orbseek.cli.crawling import fail_for
from orbseek.cli.options import Where, json_option, where
from orbseek.terminal import reports
from orbseek.terminal.termination import Termination


@click.command()
@click.argument("words", nargs=-1, metavar="[WHEN]")
@click.option("--now", is_flag=True, help="Also run at once.")
@click.option("--once", is_flag=True, help="Run once, now, and exit with that run's status.")
@click.option("--on-failure", metavar="COMMAND", help="A shell command to run when a run fails.")
@click.option("--time-limit", metavar="TIME", help="Stop a run that lasts longer: 4h.")
@click.option(
    "--print",
    "unit",
    type=click.Choice(["systemd", "crontab"]),
    help="Run nothing, but print a timer or a line that does the same.",
)
@where
@click.option("--json", is_flag=True, help="Log JSON lines.")
def schedule(
    words: tuple[str, ...],
    now: bool,
    once: bool,
    on_failure: str | None,
    time_limit: str | None,
    unit: str | None,
    json: bool,
    **where: Unpack[Where],
) -> None:
    """Crawl and build again and again, in the foreground.

    WHEN is a cron expression, such as "30 3 * * *", or an interval, such as 6h.
    """
    from orbseek.config import load
    from orbseek.schedule import jobs, times, units

    config = load(**where)
    rebuild = replace(
        config.rebuild,
        schedule=" ".join(words) or config.rebuild.schedule,
        on_failure=config.rebuild.on_failure if on_failure is None else on_failure,
        time_limit=config.rebuild.time_limit if time_limit is None else time_limit,
    )
    config, log = replace(config, rebuild=rebuild), partial(reports.show_event, json)
    when = None if once and not unit else times.parse(rebuild.schedule)
    jobs.require_work(config)
    if when and unit:
        given = {"--on-failure": on_failure, "--time-limit": time_limit}
        flags = [f"{name}={value}" for name, value in given.items() if value is not None]
        command = jobs.command_line(config, "schedule", "--once", *flags, *["--json"] * json)
        print(units.systemd(when, command) if unit == "systemd" else units.crontab(when, command))
        return
    try:
        with Termination() as termination:
            if when:
                jobs.run_forever(config, when, log, now)
            sys.exit(jobs.run_once(config, log))
    except KeyboardInterrupt:
        log("stopped", "The schedule has stopped.")
        if not termination.asked:
            raise


@click.command()
@click.argument("generation", required=False)
@where
@json_option
def rollback(generation: str | None, json: bool, **where: Unpack[Where]) -> None:
    """Make the previous index live again, or the GENERATION named."""
    report = orbseek.rollback(**where, to=generation)
    (reports.show_json if json else reports.show_rollback)(report)


@click.command()
@where
@json_option
def check(json: bool, **where: Unpack[Where]) -> None:
    """Verify the stored pages and the indexes. Nothing is changed."""
    report = orbseek.check(**where)
    (reports.show_json if json else reports.show_check)(report)
    fail_for(report.problems)


@click.command()
@click.argument("destination", type=Path)
@where
@json_option
def backup(destination: Path, json: bool, **where: Unpack[Where]) -> None:
    """Copy the data to a new folder. A crawl or a build may be running."""
    with Termination():
        report = orbseek.backup(destination, **where)
    for notice in report.notices:
        reports.notice(notice)
    (reports.show_json if json else reports.show_backup)(report)


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option(
    "--prefix", "prefixes", multiple=True, metavar="URL", help="It, and all under it. Repeatable."
)
@click.option("--dry-run", is_flag=True, help="Count, but change nothing.")
@click.option("--lift", is_flag=True, help="End the ban, so that crawls may store them again.")
@where
@json_option
def remove(json: bool, **options: Any) -> None:
    """Take pages out of the store and the results, and keep them out."""
    (reports.show_json if json else reports.show_removal)(orbseek.remove(**options))


COMMANDS = schedule, rollback, check, backup, remove
