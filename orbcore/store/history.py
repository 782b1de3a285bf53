"""history.json in the data folder: a `History`, as JSON. Reading it needs no lock and no LMDB."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import msgspec

from orbcore.clock import boot_id, uptime
from orbcore.progress import Progress, silent
from orbcore.store.folder import DataFolder, now, replace_file

KEPT_RUNS = 50
KEPT_REFRESHES = 2  # besides, as they may come every few minutes
REFRESH = " --changed"  # ends the command of one
MAX_DETAIL_LENGTH = 2000
RUNNING = "running"


@dataclass
class Run:
    command: str
    started: str
    seconds: float = 0
    # Then "published", "unchanged", "refused", "done", "failed", "interrupted" or "killed".
    outcome: str = RUNNING
    detail: str = ""

    @property
    def is_refresh(self) -> bool:
        return self.command.endswith(REFRESH)


@dataclass
class History:
    runs: list[Run] = field(default_factory=list)  # oldest first
    # When a build last left the live index equal to the page store, and at that time, when each
    # seed had last been crawled with success. These are Unix times.
    current: float | None = None
    seeds: dict[str, float] = field(default_factory=dict)
    # The same moments as uptimes of one boot, by Unix time, as the clock may be set back.
    boot: str = ""
    uptimes: dict[float, float] = field(default_factory=dict)
    refreshed: str = ""  # the last generation that a refresh published

    @property
    def is_after_refresh(self) -> bool:
        """Whether a refresh was the last to bring pages."""
        crawls = [run for run in self.runs if run.command.startswith(("run", "crawl"))]
        return bool(crawls) and crawls[-1].is_refresh

    def age(self, moment: float) -> float:
        """Seconds since one of the moments above. It is negative if the clock says so, and
        uptimes cannot correct it."""
        by_clock = time.time() - moment
        if self.boot and self.boot == boot_id() and moment in self.uptimes:
            return max(by_clock, uptime() - self.uptimes[moment])
        return by_clock


def read(folder: DataFolder) -> History:
    history = _read(folder)
    if history.runs and history.runs[-1].outcome == RUNNING and not folder.is_busy():
        again = _read(folder)  # it may have just finished
        if again != history:
            return again
        history.runs[-1].outcome = "killed"
    return history


@contextmanager
def recording(folder: DataFolder, command: str, progress: Progress = silent) -> Iterator[Run]:
    """Be the folder's writer, and note how the work ended, unless the caller does."""
    with folder.writing(command.endswith(REFRESH), progress):
        run, started, history = Run(command, now()), time.monotonic(), _read(folder)
        if history.runs and history.runs[-1].outcome == RUNNING:
            history.runs[-1].outcome = "killed"
        history.runs = _worth_keeping([*history.runs, run])
        _write(folder, history)
        try:
            yield run
        except Exception as error:
            if run.outcome == RUNNING:
                run.outcome, run.detail = "failed", str(error) or repr(error)
            raise
        except BaseException:
            run.outcome = "interrupted"
            raise
        finally:
            run.outcome = "done" if run.outcome == RUNNING else run.outcome
            run.seconds = round(time.monotonic() - started, 2)
            run.detail = run.detail[:MAX_DETAIL_LENGTH].encode(errors="replace").decode()
            latest = _read(folder)
            latest.runs = history.runs
            _write(folder, latest)


def note_current(folder: DataFolder, seeds: dict[str, float]) -> None:
    """The live index is up to date now, with the crawls of these seeds at these times."""
    before, current = _read(folder), time.time()
    ages = {moment: before.age(moment) for moment in (*seeds.values(), current)}
    uptimes = {moment: uptime() - age for moment, age in ages.items() if age >= 0}
    _write(folder, replace(before, current=current, seeds=seeds, boot=boot_id(), uptimes=uptimes))


def note_refreshed(folder: DataFolder, generation: str) -> str:
    """A refresh has published this generation. Returns the last that one did."""
    before = _read(folder)
    _write(folder, replace(before, refreshed=generation))
    return before.refreshed


def _worth_keeping(runs: list[Run]) -> list[Run]:
    refreshes = [place for place, run in enumerate(runs) if run.is_refresh]
    others = [place for place, run in enumerate(runs) if not run.is_refresh]
    return [runs[place] for place in sorted(refreshes[-KEPT_REFRESHES:] + others[-KEPT_RUNS:])]


def _read(folder: DataFolder) -> History:
    """A lost history starts afresh, and `status --max-age` fails until a run succeeds."""
    try:
        return msgspec.json.decode(folder.history.read_bytes(), type=History)
    except OSError, ValueError:
        return History()


def _write(folder: DataFolder, history: History) -> None:
    with suppress(OSError):  # on a full disk, the work itself has more to say
        replace_file(folder.history, msgspec.json.encode(history).decode())
