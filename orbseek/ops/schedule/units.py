"""The schedule as a crontab line, or as a systemd service and timer."""

import shlex
from datetime import datetime

from cronsim import CronSim

from orbcore.errors import SettingsError
from orbseek.ops.schedule.times import Cron, Interval

_WEEKDAYS = "Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"
_UNITS = """\
# Save as ~/.config/systemd/user/{name}.service
[Unit]
Description=Crawl, and rebuild the orbseek index

[Service]
Type=oneshot
ExecStart={command}
KillMode=mixed
Nice=10

# Save as ~/.config/systemd/user/{name}.timer, then run:
#   systemctl --user enable --now {name}.timer && loginctl enable-linger
[Unit]
Description=Rebuild the orbseek index on a schedule

[Timer]
{times}

[Install]
WantedBy=timers.target"""


def crontab(when: Interval | Cron, command: list[str]) -> str:
    expression = when.expression if isinstance(when, Cron) else _as_cron(when.seconds)
    line = shlex.join(command)
    if len(expression.split()) != 5 or not set(expression.upper().split()[2]).isdisjoint("LW"):
        raise SettingsError(
            "A crontab cannot keep that schedule. Give five plain cron fields, or an interval "
            "that divides an hour or a day."
        )
    if "\n" in line or "\\%" in line:
        raise SettingsError("A crontab line cannot hold a line break, or a backslash before a %.")
    return f"{expression} " + line.replace("%", r"\%")


def systemd(when: Interval | Cron, command: list[str], name: str = "orbseek") -> str:
    if isinstance(when, Interval):
        times = ["OnActiveSec=1s", f"OnUnitActiveSec={when.seconds:.0f}s"]
    else:
        times = [*(f"OnCalendar={one}" for one in _calendars(when)), "Persistent=true"]
    return _UNITS.format(name=name, command=" ".join(map(_quoted, command)), times="\n".join(times))


def _as_cron(seconds: float) -> str:
    fixed = {86_400: "0 0 * * *", 604_800: "0 0 * * 0"}
    minutes = {60 * n: f"*/{n} * * * *" for n in range(1, 60) if 60 % n == 0}
    hours = {3600 * n: f"0 */{n} * * *" for n in range(1, 24) if 24 % n == 0}
    return (fixed | minutes | hours).get(round(seconds), "")


def _calendars(when: Cron) -> list[str]:
    cron = CronSim(when.expression, datetime.now())
    weekdays = {day for day in cron.weekdays if isinstance(day, int)}
    if min(cron.days) < 0 or weekdays != cron.weekdays:
        raise SettingsError("A systemd timer cannot be made from L, LW or # in a cron expression.")

    def listed(values: set[int], of: int) -> str:
        return "*" if len(values) == of else ",".join(f"{value:02}" for value in sorted(values))

    names = list(dict.fromkeys(_WEEKDAYS[day] for day in sorted(weekdays)))
    week = ",".join(names) + " " if len(names) < 7 else ""
    month, day = listed(cron.months, 12), listed(cron.days, 31)
    time = f"{listed(cron.hours, 24)}:{listed(cron.minutes, 60)}:{listed(cron.seconds, 60)}"
    if cron.day_and:
        return [f"{week}*-{month}-{day} {time}"]
    return [f"{week}*-{month}-* {time}", f"*-{month}-{day} {time}"]  # cron takes either


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%", "$": "$$"}
    escaped = word.translate(str.maketrans(escapes))
    return escaped if shlex.quote(word) == word else f'"{escaped}"'
