"""A copy of the data folder that is consistent while a crawl or a build goes on."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import lmdb

from crawler.prune import forget
from orbcore.errors import DataError
from orbcore.store import generations
from orbcore.store.crawldb import CrawlDb
from orbcore.store.folder import DataFolder, flush
from orbcore.store.generations import Generation
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals
from orbseek.config import File, Location, load
from searcher.readers.pages import Pages

DRAFT = "pages.new"


@dataclass
class BackupReport:
    path: str
    stored: int = 0
    generation: str | None = None
    bytes: int = 0
    notices: list[str] = field(default_factory=list)


def backup(destination: File, data: Location = None, *, config: Location = None) -> BackupReport:
    """Copy the page store, the live index and the removals to a new data folder.
    No text of a removed page is copied."""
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
            _delete(copy)
            if not isinstance(error, OSError | lmdb.Error):
                raise
            raise DataError(
                f"No backup was made in {copy.path}: {error}. Put that right, and try again."
            ) from error
    report.bytes = sum(path.stat().st_size for path in copy.path.rglob("*") if path.is_file())
    return report


def _copy(folder: DataFolder, copy: DataFolder, report: BackupReport) -> None:
    indexes = _indexes(folder, report.notices)  # first, so that the pages are no older
    bans = replace(Removals.read(folder), withdrawn=())
    for original, copied in zip(_small_files(folder), _small_files(copy), strict=True):
        with suppress(FileNotFoundError):
            shutil.copyfile(original, copied)
            flush(copied)
    _copy_pages(folder, copy)
    if bans:
        _drop_leftovers(copy, bans)
    names = _copy_indexes(indexes, bans, copy, report.notices)
    if names:  # only now can the copy be searched
        generations.switch(copy, *names)
        report.generation = names[0]
    with PageStore(copy) as store:
        report.stored = store.count("documents")


def _small_files(folder: DataFolder) -> list[Path]:
    return [folder.removals, folder.history, folder.gate, folder.push_name]


def _delete(copy: DataFolder) -> None:
    """Delete what a failed backup has written, and nothing else."""
    for file in (*_small_files(copy), copy.lock):
        file.unlink(missing_ok=True)
    for directory in copy.path / DRAFT, copy.pages, copy.generations, copy.embeddings:
        if directory.exists():
            shutil.rmtree(directory)


def _copy_pages(folder: DataFolder, copy: DataFolder) -> None:
    """A compact copy has none of the free space in which deleted text may linger."""
    draft = copy.path / DRAFT
    draft.mkdir()
    with PageStore(folder) as store:
        store.copy_to(draft)
    flush(draft / copy.page_file.name)
    shutil.rmtree(copy.pages, ignore_errors=True)
    draft.rename(copy.pages)
    flush(copy.path)


def _drop_leftovers(copy: DataFolder, bans: Removals) -> None:
    """The store still has banned pages if `remove` was cut short, or is under way."""
    with PageStore(copy, write=True) as store, store.transaction(write=True) as txn:
        if not CrawlDb(store, txn).banned_documents(bans):
            return
        forget(CrawlDb(store, txn), bans)
    _copy_pages(copy, copy)


def _copy_indexes(
    indexes: list[Generation], bans: Removals, copy: DataFolder, notices: list[str]
) -> list[str]:
    """The names of those that were copied; none unless the first, the live one, was."""
    names: list[str] = []
    for generation in indexes:
        pages, path = Pages(generation, bans), copy.generations / generation.name
        if not pages.removed.any():
            generation.copy_to(path)
        elif not pages.removed.all():
            from orbseek.ops.reindex import reindex  # it loads Numba

            reindex(generation, pages, copy, path)
        elif names:
            continue
        else:
            notices.append("The backup has no index, as all pages of the live one are removed.")
            break
        names.append(generation.name)
    return names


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
