"""A copy of the data folder that is consistent while a crawl or a build goes on."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field

import lmdb

from orbcore.errors import DataError
from orbcore.store import generations
from orbcore.store.folder import DataFolder, flush
from orbcore.store.generations import Generation
from orbcore.store.pages import PageStore
from orbseek.config import File, Location, load

DRAFT = "pages.new"


@dataclass
class BackupReport:
    path: str
    stored: int = 0
    generation: str | None = None
    bytes: int = 0
    notices: list[str] = field(default_factory=list)


def backup(destination: File, data: Location = None, *, config: Location = None) -> BackupReport:
    """Copy the page store, the live index and the removals to a new data folder."""
    folder, copy = load(data, config).folder, DataFolder(destination)
    folder.require()
    taken = copy.path.is_file() or any(one.name != "lost+found" for one in copy.path.glob("*"))
    if taken or copy.path.resolve().is_relative_to(folder.path.resolve()):
        raise DataError(
            f"{copy.path} is {'not empty' if taken else 'inside the data folder'}. "
            "A backup goes to a new or empty folder of its own."
        )
    report = BackupReport(str(copy.path))
    with copy.writing():
        try:
            _copy(folder, copy, report)
        except BaseException as error:
            for made in copy.path.iterdir():
                if made in (copy.removals, copy.history, copy.lock):
                    made.unlink()
                elif made.name in (DRAFT, copy.pages.name, copy.generations.name):
                    shutil.rmtree(made)
            if not isinstance(error, OSError | lmdb.Error):
                raise
            raise DataError(
                f"No backup was made in {copy.path}: {error}. Put that right, and try again."
            ) from error
    report.bytes = sum(path.stat().st_size for path in copy.path.rglob("*") if path.is_file())
    return report


def _copy(folder: DataFolder, copy: DataFolder, report: BackupReport) -> None:
    indexes = _indexes(folder, report.notices)  # first, so that the pages are no older
    for generation in indexes:
        generation.copy_to(copy.generations / generation.name)
    draft = copy.path / DRAFT
    draft.mkdir()
    with PageStore(folder) as store:
        store.env.copy(str(draft), compact=True)
    flush(draft / copy.page_file.name)
    for source, target in (folder.removals, copy.removals), (folder.history, copy.history):
        with suppress(FileNotFoundError):
            shutil.copyfile(source, target)
            flush(target)
    # Until now, the copy was neither a data folder nor searchable.
    draft.rename(copy.pages)
    flush(copy.path)
    if indexes:
        generations.switch(copy, *(generation.name for generation in indexes))
        report.generation = indexes[0].name
    with PageStore(copy) as store:
        report.stored = store.count("documents")


def _indexes(folder: DataFolder, notices: list[str]) -> list[Generation]:
    """The live generation, and those that a build must not repeat. A damaged index can be built
    again, so it must not stand in the way of saving the pages."""
    found = []
    try:
        if generations.live_name(folder):
            live = Generation.live(folder)
            live.verify()
            found.append(live)
            found += [Generation(folder, one) for one in generations.live_and_rejected(folder)[1:]]
    except DataError as error:
        if not found:
            notices.append(f"The backup has the pages, but no index. {error}")
    return found
