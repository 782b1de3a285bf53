"""`schedule`."""

import sys
from dataclasses import replace
from functools import partial
from typing import Unpack

import click

from orbseek.cli.options import Where, given, repeatable, where
from orbseek.terminal import reports
from orbseek.terminal.termination import Termination


@click.command()
@click.argument("words", nargs=-1, metavar="[WHEN]")
@click.option("--now", is_flag=True, help="Also run at once.")
@click.option("--once", is_flag=True, help="Run once, now, and exit with that run's status.")
@click.option("--changed", is_flag=True, help="Fetch only what sitemaps and feeds say has changed.")
@click.option("--push", metavar="URL", help="Push to this OpenSearch alias after each run.")
@repeatable("--expose", metavar="ORIGIN", help="Push this private site's pages too.")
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
    changed: bool,
    push: str | None,
    expose: tuple[str, ...],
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
    from orbseek.ops.schedule import jobs, times, units

    config = load(**where)
    typed = given({"on_failure": on_failure, "time_limit": time_limit})
    rebuild = replace(config.rebuild, schedule=" ".join(words) or config.rebuild.schedule, **typed)
    exposed = (*config.push.exposed_origins, *expose)
    pushing = replace(config.push, url=push or config.push.url, exposed_origins=exposed)
    config, log = replace(config, rebuild=rebuild, push=pushing), partial(reports.show_event, json)
    when = None if once and not unit else times.parse(rebuild.schedule)
    jobs.require_work(config)
    if when and unit:
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in typed.items()]
        flags += [f"--push={push}"] if push else []
        flags += [f"--expose={origin}" for origin in expose]
        flags += [flag for flag, is_set in (("--changed", changed), ("--json", json)) if is_set]
        command = jobs.command_line(config, "schedule", "--once", *flags)
        if unit == "systemd":
            print(units.systemd(when, command, "orbseek-changed" if changed else "orbseek"))
        else:
            print(units.crontab(when, command))
        return
    try:
        with Termination() as termination:
            if when:
                jobs.run_forever(config, when, log, now, changed)
            sys.exit(jobs.run_once(config, log, changed))
    except KeyboardInterrupt:
        log("stopped", "The schedule has stopped.")
        if not termination.asked:
            raise


COMMANDS = (schedule,)
