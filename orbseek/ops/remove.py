"""Taking pages out of the store and the live results, and keeping them out."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import filterfalse

from crawler.prune import find_known, forget
from crawler.urls import resolve
from orbcore.errors import DataError, SettingsError
from orbcore.secrets import redact, without_secrets
from orbcore.store import generations, history
from orbcore.store.crawldb import CrawlDb
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbcore.store.pages import PageStore
from orbcore.store.removals import Known, Removals
from orbseek.config import Location, Several, load, several
from searcher.readers.pages import Pages


@dataclass(frozen=True)
class RemoveReport:
    removed: int  # pages of the store
    hidden: int  # pages of the live index
    seeds: int
    lifted: int  # bans
    dry_run: bool


def remove(
    urls: Several = (),
    data: Location = None,
    *,
    config: Location = None,
    prefixes: Several = (),
    dry_run: bool = False,
    lift: bool = False,
) -> RemoveReport:
    """Ban these URLs or ids, and all under these prefixes. With `lift`, end those bans."""
    folder = load(data, config).folder
    folder.require()
    if not (urls or prefixes):
        raise SettingsError("Name what to remove: a URL, or --prefix URL.")
    command = "remove --lift" if lift else "remove"
    with nullcontext() if dry_run else history.recording(folder, command):
        named = Removals(frozenset(_ids(urls, folder)), tuple(_ids(prefixes, folder)))
        return (_lift if lift else _ban)(named, folder, dry_run)


def hide_withdrawn(folder: DataFolder, ids: Iterable[str]) -> None:
    """Hide these pages of the live index, in place of those that were hidden so far."""
    before = Removals.read(folder)
    if (withdrawn := tuple(sorted(ids))) != before.withdrawn:
        _enforce(replace(before, withdrawn=withdrawn), folder)


def _ban(named: Removals, folder: DataFolder, dry_run: bool) -> RemoveReport:
    before, indexes = Removals.read(folder), _kept_indexes(folder)
    indexed = {
        pages.id(page) for pages in map(Pages, indexes.values()) for page in range(len(pages))
    }
    with PageStore(folder, write=not dry_run) as store, store.transaction(write=not dry_run) as txn:
        crawldb, known = CrawlDb(store, txn), dict(before.known)
        for name, found in find_known(crawldb, named, indexed).items():
            known[name] = known.get(name, Known()) | found
        prefixes = tuple(sorted({*before.prefixes, *named.prefixes}))
        after = Removals(before.ids | named.ids, prefixes, known, before.withdrawn)
        hidden = 0
        if live := indexes.get(generations.live_name(folder) or ""):
            hidden = int(Pages(live, after).removed.sum() - Pages(live, before).removed.sum())
        if not dry_run:
            _enforce(after, folder)  # first, as it holds even if the rest is cut short
        forgotten = forget(crawldb, after, dry_run)
    return RemoveReport(forgotten.pages, hidden, forgotten.seeds, 0, dry_run)


def _kept_indexes(folder: DataFolder) -> dict[str, Generation]:
    kept = {}
    for name in {*generations.names(folder), *generations.live_and_rejected(folder)}:
        with suppress(DataError):  # one that is damaged shows nothing
            kept[name] = Generation(folder, name)
    return kept


def _lift(named: Removals, folder: DataFolder, dry_run: bool) -> RemoveReport:
    """A prefix lifts every ban under it."""
    before = Removals.read(folder)
    ids = frozenset(filterfalse(named.covers, before.ids))
    prefixes = tuple(filterfalse(named.covers_all_under, before.prefixes))
    known = {name: one for name, one in before.known.items() if name in ids or name in prefixes}
    for name in (*named.ids, *named.prefixes):
        for prefix in prefixes:
            if Removals(prefixes=(prefix,)).covers(name):
                command = folder.command(f"remove --lift --prefix {shlex.quote(prefix)}")
                raise SettingsError(f"{name} is banned by a prefix. To lift that: {command}")
        for other in (other for other, one in known.items() if name in one.aliases):
            flags = "--lift" if other in ids else "--lift --prefix"
            command = folder.command(f"remove {flags} {shlex.quote(other)}")
            raise SettingsError(f"{name} is banned with {other}. To lift that: {command}")
    lifted = len(before.ids) + len(before.prefixes) - len(ids) - len(prefixes)
    if not lifted:
        raise SettingsError(f"There is no such ban. They are listed by: {folder.command('status')}")
    if not dry_run:
        _enforce(Removals(ids, prefixes, known, before.withdrawn), folder)
    return RemoveReport(0, 0, 0, lifted, dry_run)


def _enforce(removals: Removals, folder: DataFolder) -> None:
    removals.write(folder)
    if live := generations.live_and_rejected(folder):
        generations.switch(folder, *live)  # so that open indexes look again


def _ids(given: Several, folder: DataFolder) -> Iterator[str]:
    """A URL is spelt as a crawl would store it, unless an imported document has it as its id."""
    with PageStore(folder) as store:
        for typed in several(given):
            id = typed.encode(errors="replace")
            if id and store.document(id):
                yield typed
            elif url := resolve(typed, ""):
                yield without_secrets(url)
            elif typed.strip() and not typed.lower().startswith(("http:", "https:")):
                yield id.decode()
            else:
                raise SettingsError(
                    f"{redact(typed)!r} is no URL or id. Give it as a hit shows it."
                )
