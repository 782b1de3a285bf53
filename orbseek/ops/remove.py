"""Taking pages out of the store and the live results, and keeping them out."""

import shlex
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import filterfalse

from crawler.prune import forget
from crawler.urls import resolve
from orbcore.errors import DataError, SettingsError
from orbcore.store import generations, history
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals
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


def _ban(named: Removals, folder: DataFolder, dry_run: bool) -> RemoveReport:
    before = Removals.read(folder)
    after = Removals(before.ids | named.ids, tuple({*before.prefixes, *named.prefixes}))
    hidden = 0
    with suppress(DataError):  # an index that is missing or damaged shows nothing
        live = Generation.live(folder)
        hidden = int(Pages(live, after).removed.sum() - Pages(live, before).removed.sum())
    if not dry_run:
        _enforce(after, folder)  # first, as it holds even if the rest is cut short
    with PageStore(folder, write=not dry_run) as store:
        forgotten = forget(store, named.covers, dry_run)
    return RemoveReport(forgotten.pages, hidden, forgotten.seeds, 0, dry_run)


def _lift(named: Removals, folder: DataFolder, dry_run: bool) -> RemoveReport:
    """A prefix lifts every ban under it."""
    before, under = Removals.read(folder), Removals(prefixes=named.prefixes).covers
    after = Removals(
        frozenset(filterfalse(named.covers, before.ids)),
        tuple(filterfalse(under, before.prefixes)),
    )
    for name in (*named.ids, *named.prefixes):
        for prefix in after.prefixes:
            if Removals(prefixes=(prefix,)).covers(name):
                command = folder.command(f"remove --lift --prefix {shlex.quote(prefix)}")
                raise SettingsError(f"{name} is banned by a prefix. To lift that: {command}")
    lifted = len(before.ids) + len(before.prefixes) - len(after.ids) - len(after.prefixes)
    if not lifted:
        raise SettingsError(f"There is no such ban. They are listed by: {folder.command('status')}")
    if not dry_run:
        _enforce(after, folder)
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
                yield url
            elif typed.strip() and not typed.lower().startswith(("http:", "https:")):
                yield id.decode()
            else:
                raise SettingsError(f"{typed!r} is no URL or id. Give it as a hit shows it.")
