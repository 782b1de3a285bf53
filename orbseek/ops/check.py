"""Verifies a data folder, and changes nothing."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec

from orbcore.errors import DamagedIndexError, DataError
from orbcore.store import generations
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbcore.store.removals import Removals
from orbseek.config import Location, load


@dataclass
class PagesChecked:
    records: int = 0
    documents: int = 0
    compared: bool = False  # with the hashes in the live index, which needs it to be up to date
    problems: list[str] = field(default_factory=list)


@dataclass
class CheckReport(PagesChecked):
    generations: list[str] = field(default_factory=list)  # the sound ones
    ok: bool = False


def check(data: Location = None, *, config: Location = None) -> CheckReport:
    """Read every record of the page store, and every byte of every generation."""
    folder, report = load(data, config).folder, CheckReport()
    if not folder.is_ours():
        folder.require()

    @contextmanager
    def noting_problems() -> Iterator[None]:
        try:
            yield
        except DataError as error:
            report.problems.append(str(error))

    with noting_problems():
        folder.require()
        report = CheckReport(**vars(_check_pages(folder)))
    with noting_problems():
        Removals.read(folder)
    live, kept = generations.live_name(folder), generations.names(folder)
    if kept and not live:
        report.problems.append(f"{folder.live} is missing. Run: {folder.command('build')}")
    for name in sorted({*kept, *filter(None, [live])}):
        with noting_problems():
            report.generations += _check_generation(folder, name)
    report.ok = not report.problems
    return report


def _check_generation(folder: DataFolder, name: str) -> list[str]:
    try:
        Generation(folder, name).verify()
    except DamagedIndexError as error:
        if name == generations.live_name(folder):
            raise
        if name in generations.names(folder):
            raise DataError(
                f"An old generation is damaged: {error.cause}. Search is not affected, but it "
                f"cannot be rolled back to. Delete {folder.generations / name}."
            ) from error
        return []  # a build has deleted it meanwhile
    return [name]


def _check_pages(folder: DataFolder) -> PagesChecked:
    """LMDB trusts its file, and an altered one can kill the process that reads it."""
    command = [sys.executable, "-P", "-m", "orbseek.ops.check_pages", str(folder.path)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        if done.returncode == -signal.SIGKILL or "MemoryError" in last_line:
            raise DataError(
                "The page store was not checked: the process that read it was killed, or ran "
                "out of memory. Free some, or raise `ulimit -v`, and check again."
            )
        how = f"killed by signal {-done.returncode}" if done.returncode < 0 else last_line
        raise folder.damaged_pages(f"the process that read it failed ({how})")
    return msgspec.json.decode(done.stdout, type=PagesChecked)
