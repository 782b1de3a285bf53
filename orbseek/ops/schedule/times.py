"""When runs are due: by a cron expression in local time, or at an interval."""

import time
from dataclasses import dataclass
from datetime import datetime

from cronsim import CronSim, CronSimError

from orbcore.clock import uptime
from orbcore.errors import SettingsError
from orbseek import durations

_NICKNAMES = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "midnight": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
}
_EXAMPLES = 'Give a cron expression in quotes, such as "30 3 * * *", or an interval, such as 6h.'


@dataclass(frozen=True)
class Interval:
    """Its times are uptimes, so setting the clock changes nothing."""

    seconds: float

    def now(self) -> float:
        return uptime()

    def first(self, now: float) -> float:
        return now

    def next(self, last: float, now: float) -> float:
        """Runs that fell due during a long run are skipped."""
        return last + (max(now - last, 0) // self.seconds + 1) * self.seconds


@dataclass(frozen=True)
class Cron:
    """Its times are Unix times."""

    expression: str

    def now(self) -> float:
        return time.time()

    def first(self, now: float) -> float:
        return self.next(now, now)

    def next(self, last: float, now: float) -> float:
        # When the clocks go back, the next time on the clock may already be past.
        after = max(last, now)
        for due in CronSim(self.expression, datetime.fromtimestamp(after)):
            if due.timestamp() > after:
                return due.timestamp()
        raise SettingsError(f"{self.expression!r} is never due. {_EXAMPLES}")


def parse(typed: str) -> Interval | Cron:
    text = " ".join(typed.split())
    text = _NICKNAMES.get(text.lower().removeprefix("@"), text)
    if not text:
        raise SettingsError(f"There is no schedule here or in the config. {_EXAMPLES}")
    try:
        return Interval(durations.seconds(text))
    except SettingsError:
        pass
    try:
        CronSim(text, datetime.now())
    except CronSimError as error:
        raise SettingsError(f"{typed!r} is no schedule: {error}. {_EXAMPLES}") from None
    return Cron(text)
