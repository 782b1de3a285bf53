"""The gate: why a new generation should not replace the live one.

`changes` matches the pages of two generations, `losses` weighs what has gone, `queries` asks both
indexes for titles and pinned pages, and `repeats` knows what was rolled back. `state` remembers
recent builds. Only pages that have gone cost a Python step each.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from orbcore.errors import DataError
from orbcore.store import history
from orbcore.store.crawl_records import Departure
from orbcore.store.crawldb import CrawlDb
from orbcore.store.generations import Generation, live_and_rejected
from orbcore.store.layout import Array
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals
from orbseek.config import Config
from orbseek.ops.gate.changes import Changes
from orbseek.ops.gate.losses import losses
from orbseek.ops.gate.queries import lost_titles, missed_pins
from orbseek.ops.gate.repeats import brings_back, repeats, text_added
from orbseek.ops.gate.state import GateState
from searcher.readers.pages import Pages
from searcher.snapshot import Snapshot

__all__ = ["Changes", "GateState", "Verdict", "judge", "live_missed_pins"]


class Verdict(NamedTuple):
    objections: list[str]
    overruled: list[str]  # objections that have lasted too long to be an accident
    withdrawn: list[str]  # pages of the live index that must be hidden if it stays
    state: GateState  # to save once the verdict is carried out


def judge(config: Config, changes: Changes, unwanted: set[str]) -> Verdict:
    """`unwanted` has the stored pages that the config leaves out.

    There are two kinds of objection. An accident, such as a loss of pages, is overruled once it has
    lasted for several runs. A hold comes from a pin or a rollback, and only the operator ends it.
    """
    folder, state = config.folder, GateState.read(config.folder)
    bans = replace(Removals.read(folder), withdrawn=())
    old, new = (Snapshot(one, compiled=False, removals=bans) for one in (changes.old, changes.new))
    with PageStore(folder) as store, store.transaction() as txn:
        crawldb = CrawlDb(store, txn)
        gone = {page: old.pages.id(page) for page in np.flatnonzero(changes.removed).tolist()}
        departures = {page: crawldb.last_departure(id) for page, id in gone.items()}

        def is_excused(id: str) -> bool:
            """Whether a page left on purpose, and so is no loss."""
            left = crawldb.departure(id) not in (None, Departure.MISSING, Departure.MOVED)
            return left or id in unwanted or bans.covers(id)

        counted = ~old.pages.removed
        counted[[page for page, id in gone.items() if is_excused(id)]] = False
        shortfalls, net = losses(changes, counted, old.pages, new.pages, crawldb, state, config)
        accidents = [*shortfalls, *lost_titles(changes, old, new, config.rebuild)]
        pins = missed_pins(new, config.rebuild, crawldb)
        accidents += [pin.text for pin in pins if crawldb.departure(pin.id) is Departure.MISSING]
        holds = [
            pin.text
            for pin in pins
            if crawldb.departure(pin.id) in (None, Departure.MOVED)
            and not (is_excused(pin.id) or pin.is_missed_by(old))
        ]
        never_back = old.pages.removed.copy()
        never_back[[page for page, why in departures.items() if why is Departure.WITHDRAWN]] = True
        if brings_back(changes.new, state.rejected_text):
            holds = ["It brings back text that was rolled back."]
        holds = _rolled_back(config, changes, never_back) or holds
        refused = state.refused(f"{crawldb.get('meta', b'laps')!r} {store.revision()}")

    # Refreshes come too often to show that a loss has lasted, or to count as recent builds.
    if is_refresh := history.read(folder).is_after_refresh:
        refused = state
    has_lasted = len(refused.refusals) >= max(config.crawl.expire_after, 2)
    if holds or (accidents and not has_lasted):
        hidden = [Departure.WITHDRAWN, Departure.MISSING] if has_lasted else [Departure.WITHDRAWN]
        withdrawn = [gone[page] for page, why in departures.items() if why in hidden]
        return Verdict([*holds, *accidents], [], withdrawn, refused)
    after = GateState() if accidents else state.published(net, is_refresh)
    left_out = _rejected_text(config, changes.old, new.pages, state, unwanted)
    return Verdict([], accidents, [], structs.replace(after, rejected_text=left_out))


def live_missed_pins(config: Config) -> list[str]:
    bans = Removals.read(config.folder)
    live = Snapshot(Generation.live(config.folder), compiled=False, removals=bans)
    with PageStore(config.folder) as store, store.transaction() as txn:
        pins = missed_pins(live, config.rebuild, CrawlDb(store, txn))
    return [pin.text for pin in pins if not bans.covers(pin.id)]


def _rolled_back(config: Config, changes: Changes, never_back: Array) -> list[str]:
    for name in live_and_rejected(config.folder)[1:]:
        with suppress(DataError):  # one that was rolled back as damaged has nothing to compare
            if repeats(changes.new, changes.old, Generation(config.folder, name), never_back):
                return [f"It repeats the changes of generation {name}, which was rolled back."]
    return []


def _rejected_text(
    config: Config, live: Generation, new: Pages, state: GateState, unwanted: set[str]
) -> dict[str, list[int]]:
    """A publish ends a rollback, but proves nothing of the stored pages that it leaves out."""
    samples = {id: sample for id, sample in state.rejected_text.items() if new.find(id) is None}
    for name in live_and_rejected(config.folder)[1:] if unwanted else ():
        with suppress(DataError):
            samples |= text_added(live, Generation(config.folder, name), unwanted)
    return samples
