"""Imports files and documents into the page store, and exports it to files."""

import codecs
import gzip
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from crawler.importers.batches import REPEATED, Batches, ImportReport
from crawler.importers.dates import DATE_ORDERS
from crawler.importers.export import exported
from crawler.importers.extract import extracted
from crawler.importers.fields import Choices
from crawler.importers.formats import FORMATS, Options
from crawler.importers.items import ItemReader
from crawler.importers.records import Bad, Notice, Record, Skipped, Unparsed, clean_record
from crawler.importers.sources import records_under
from crawler.urls import seed_url
from orbcore.errors import SettingsError
from orbcore.progress import Progress, Step, silent
from orbcore.secrets import redact
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals
from orbcore.text import printable
from orbseek.config import Config, File, Location, Several, load, several

MAX_PROBLEMS = 100  # that a report spells out


def import_documents(
    paths: File | Sequence[File],
    data: Location = None,
    *,
    config: Location = None,
    format: str | None = None,
    base_url: str | None = None,
    encoding: str = "utf-8-sig",
    id_field: str | None = None,
    title_field: str | None = None,
    text_field: Several = (),
    date_order: str | None = None,
    progress: Progress = silent,
) -> ImportReport:
    """Add the documents of these files and folders to the page store. Bad records are reported,
    and the good ones kept."""
    settings = load(data, config)
    named = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    for path in named:
        if not path.exists():
            raise SettingsError(f"There is no file or folder {path}.")
    choices = Choices(
        id_field or "", title_field or "", several(text_field), _date_order(date_order)
    )
    options = _options(format, base_url, encoding, choices)
    found = (one for path in named for one in records_under(path, options, settings.folder.path))
    return _store(found, settings, progress)


def add(
    documents: Iterable[Mapping[str, Any]],
    data: Location = None,
    *,
    config: Location = None,
    date_order: str | None = None,
    progress: Progress = silent,
) -> ImportReport:
    """Add documents to the page store. Each has `url` or `id`; and `html`, or `title` and `text`,
    or a file as `content`. Its other fields are metadata. Bad ones are reported, and the good
    ones kept."""
    reader = ItemReader(Choices(date_order=_date_order(date_order)))
    if isinstance(documents, Mapping):
        documents = [documents]
    found = (
        (f"document {number}", record)
        for number, document in enumerate(documents, 1)
        for record in reader.read(0, document)
    )
    return _store(found, load(data, config), progress)


def _store(
    found: Iterable[tuple[object, Record | Unparsed]], settings: Config, progress: Progress
) -> ImportReport:
    """Each record comes with where it is from."""
    started, folder, report = time.perf_counter(), settings.folder, ImportReport()
    notices: list[tuple[str, str]] = []
    topics: Counter[str] = Counter()
    with (
        folder.writing(),
        PageStore(folder, write=True) as store,
        Batches(store, report, _bans(folder)) as batches,
    ):
        for source, read in extracted(found, settings.crawl):
            record = clean_record(read)
            if isinstance(record, Bad):
                report.bad += 1
                if report.bad <= MAX_PROBLEMS:
                    report.problems.append(_located(source, record.line, record.reason))
            elif isinstance(record, Notice):
                topics[record.topic] += 1
                if not record.topic or topics[record.topic] == 1:
                    notices.append((_located(source, record.line, record.text), record.topic))
            elif isinstance(record, Skipped):
                report.skipped[record.reason] += 1
            else:
                batches.add(record)
                progress(Step("Importing", report.documents + batches.records, 0))
    for text, topic in notices[:MAX_PROBLEMS]:
        more = topics[topic] - 1 if topic else 0
        report.notices.append(f"{text} (and {more:,} more like it)" if more else text)
    if repeats := report.skipped[REPEATED]:
        report.notices.append(
            f"Later records with the same id replaced {repeats:,}. If they are different "
            "documents, give each an id of its own; an import takes one with --id-field."
        )
    report.seconds = time.perf_counter() - started
    return report


def _located(source: object, line: int, text: str) -> str:
    return redact(printable(f"{source}:{line}: {text}" if line else f"{source}: {text}"))


def _date_order(order: str | None) -> str:
    if order not in (None, *DATE_ORDERS):
        raise SettingsError(f"{order!r} is no order of dates. It is {' or '.join(DATE_ORDERS)}.")
    return order or ""


def _options(format: str | None, base_url: str | None, encoding: str, choices: Choices) -> Options:
    if format not in (None, *FORMATS):
        raise SettingsError(f"{format!r} is no format. It is one of: {', '.join(FORMATS)}.")
    try:
        b"\n".decode(encoding, "ignore")
    except LookupError:
        raise SettingsError(f"{encoding!r} is no encoding. Try latin-1 or utf-16.") from None
    base = seed_url(base_url).partition("?")[0].removesuffix("/") + "/" if base_url else ""
    return Options(
        format, base, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding, choices
    )


def export(
    file: File | BinaryIO, data: Location = None, *, config: Location = None, format: str = "jsonl"
) -> int:
    """Write the stored documents as JSON Lines, or their links as "edges". Returns how many.
    A named file appears whole or not at all, gzipped if it ends in .gz."""
    if format not in ("jsonl", "edges"):
        raise SettingsError(f"An export is jsonl or edges, not {format!r}.")
    folder = load(data, config).folder
    with PageStore(folder) as store:
        lines = exported(store, format, _bans(folder))
        if not isinstance(file, str | os.PathLike):
            return _write(lines, file.write)
        path = Path(file).resolve()
        if path.is_relative_to(folder.path.resolve()) or path.is_dir() or not path.parent.is_dir():
            raise SettingsError(f"Export to a file in a folder outside the data, not to {file}.")
        if Path(file).exists() and not path.is_file():  # a pipe or a device
            with Path(file).open("wb") as device:
                return _write(lines, device.write)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".orbseek-") as aside:
            draft = Path(aside, path.name)
            draft.touch(0o600)  # as private as the data folder
            with gzip.open(draft, "wb", 3) if path.suffix == ".gz" else draft.open("wb") as stream:
                count = _write(lines, stream.write)
            draft.replace(path)
        return count


def _write(lines: Iterable[bytes], write: Callable[[bytes], object]) -> int:
    count = 0
    for line in lines:
        write(line)
        count += 1
    return count


def _bans(folder: DataFolder) -> Callable[[str], bool] | None:
    removals = Removals.read(folder)
    return removals.covers if removals else None
