"""Runs `orbseek run`, and `push` if asked, as processes of their own, so that no crash or leak can
end the schedule."""

import json
import sys
import time
from contextlib import suppress
from datetime import datetime
from typing import NoReturn, Protocol

from orbcore.store.generations import awaits_first
from orbseek import durations
from orbseek.config import Config
from orbseek.ops.schedule.processes import supervise
from orbseek.ops.schedule.times import Cron, Interval

HOOK_LIMIT = 60
FAILED = 2


class Log(Protocol):
    def __call__(self, event: str, message: str, **facts: object) -> None: ...


def command_line(config: Config, *words: str) -> list[str]:
    """An orbseek command that means the same in any folder, with any PATH."""
    named = ["--config", str(config.path)] if config.path else []
    program = sys.executable, "-P", "-m", "orbseek"
    return [*program, *words, "--data", str(config.folder.path), *named]


def require_work(config: Config) -> None:
    """Refuse now what would otherwise fail at night."""
    _time_limit(config)
    if not (config.crawl.seeds or config.crawl.seeds_file):
        config.folder.require()
    if config.push.url:
        from orbseek.api.push import checked_target
        from orbseek.exposure import origins

        checked_target(config.push.url)
        origins(config.push.exposed_origins)


def run_forever(
    config: Config, when: Interval | Cron, log: Log, now: bool = False, changed: bool = False
) -> NoReturn:
    due = when.now() if now else when.first(when.now())
    while True:
        due = _wait(when, due, log)
        run_once(config, log, changed)
        due = when.next(min(due, when.now()), when.now())


def _wait(when: Interval | Cron, due: float, log: Log) -> float:
    """Sleep until a run is due, and return when that was."""
    announced, before = None, when.now()
    while (now := when.now()) < due:
        if now < before:  # the clock was set back, perhaps from years ahead
            due = when.next(now, now)
        if due != announced:
            moment = datetime.fromtimestamp(round(time.time() + due - now)).astimezone()
            log("waiting", f"The next run is at {moment.isoformat()}.", due=moment.isoformat())
        announced, before = due, now
        time.sleep(min(due - now, 30))  # the clock may be set, or the machine suspended
    return due


def run_once(config: Config, log: Log, changed: bool = False) -> int:
    """Crawl, build and push; tell the operator's command of a failure; return the exit status."""
    steps = [_step(config, log, "run", *(["--changed"] if changed else []))]
    # Even after a failed run, as the index that stays live may have lost pages to bans.
    if config.push.url and not awaits_first(config.folder):
        exposed = (f"--expose={origin}" for origin in config.push.exposed_origins)
        steps.append(_step(config, log, "push", config.push.url, *exposed))
    failures = [(status, message) for status, message in steps if status]
    if not failures:
        return 0
    status = failures[0][0]
    if config.rebuild.on_failure:
        _call_hook(config, status, " ".join(message for _, message in failures), log)
    return status


def _step(config: Config, log: Log, command: str, *words: str) -> tuple[int, str]:
    """Run one command, and return its exit status and a message that sums it up."""
    last_line, started = "It gave no reason.", time.monotonic()

    def relay(line: str) -> None:
        nonlocal last_line
        last_line = line.removeprefix("orbseek: ")
        log("output", line)

    log("started", f"The {command} has started.")
    try:
        status, output = supervise(
            command_line(config, command, *words, "--json"), _time_limit(config), relay
        )
    except OSError as error:
        status, output, last_line = FAILED, "", f"The {command} could not start: {error}"
    report = {}
    with suppress(ValueError):
        report = json.loads(output)
    if status is None:
        limit = config.rebuild.time_limit
        status, message = FAILED, f"The {command} was stopped at its limit of {limit}."
    elif status < 0:
        status, message = FAILED, f"The {command} was killed by signal {-status}."
    else:
        message = report.get("summary") or last_line
    facts = {"status": status, "seconds": round(time.monotonic() - started, 2), "report": report}
    log("failed" if status else "succeeded", message, **facts)
    return status, message


def _time_limit(config: Config) -> float | None:
    return durations.seconds(config.rebuild.time_limit) if config.rebuild.time_limit else None


def _call_hook(config: Config, status: int, reason: str, log: Log) -> None:
    variables = {
        "ORBSEEK_STATUS": str(status),
        "ORBSEEK_REASON": reason.replace("\0", " ")[:10_000],
        "ORBSEEK_DATA": str(config.folder.path),
    }
    script = f'printf "%s\\n" "$ORBSEEK_REASON" | (\n{config.rebuild.on_failure}\n) >&2'
    try:
        ended = supervise(
            ["/bin/sh", "-c", script], HOOK_LIMIT, lambda line: log("output", line), variables
        )
    except OSError as error:
        log("hook failed", f"The on_failure command could not start: {error}")
        return
    if ended.status != 0:
        how = f"took over {HOOK_LIMIT} s" if ended.status is None else f"exited {ended.status}"
        log("hook failed", f"The on_failure command {how}.")
