"""The gate: why a new generation should not replace the live one.

`changes` matches the pages of two generations, `losses` weighs what has gone, and `queries` asks
both indexes for titles and pinned pages. Nothing here takes a Python step for each page unless
the build is about to be refused.
"""

from contextlib import suppress

from orbcore.errors import DataError
from orbcore.store.generations import Generation, live_and_rejected
from orbcore.store.removals import Removals
from orbseek.config import Config
from orbseek.ops.gate.changes import Changes, repeats
from orbseek.ops.gate.losses import losses
from orbseek.ops.gate.queries import lost_titles, missed_pins
from searcher.snapshot import Snapshot

__all__ = ["Changes", "live_missed_pins", "objections"]


def objections(config: Config, changes: Changes) -> list[str]:
    old, new, removals = changes.old, changes.new, Removals.read(config.folder)
    before, after = (Snapshot(one, compiled=False, removals=removals) for one in (old, new))
    for name in live_and_rejected(config.folder)[1:]:
        with suppress(DataError):  # one that was rolled back as damaged has nothing to compare
            if repeats(new, old, Generation(config.folder, name), before.removed):
                return [f"It repeats the changes of generation {name}, which was rolled back."]
    return [
        *losses(changes, before.pages, after.pages, config.rebuild),
        *lost_titles(changes, before, after, config.rebuild),
        *missed_pins(after, config.rebuild, removals),
    ]


def live_missed_pins(config: Config) -> list[str]:
    removals = Removals.read(config.folder)
    live = Snapshot(Generation.live(config.folder), compiled=False, removals=removals)
    return missed_pins(live, config.rebuild, removals)
