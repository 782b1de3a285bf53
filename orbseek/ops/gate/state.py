"""gate.json in the data folder: what the gate remembers of recent builds. It may be deleted."""

from contextlib import suppress
from itertools import accumulate
from typing import Self

import msgspec
from msgspec.structs import replace

from orbcore.store.folder import DataFolder, replace_file

RECENT_BUILDS = 7
MAX_REFUSALS = 1000

Amount = tuple[int, int]  # pages, and bytes of text


class GateState(msgspec.Struct, frozen=True):
    # What each recent build lost, less what it gained, by host; "*" is the whole index.
    losses: tuple[dict[str, Amount], ...] = ()
    # The states of the page store that were refused in a row. Building one again adds nothing.
    refusals: tuple[str, ...] = ()
    # By id, samples of rolled-back text in pages that were left out of the builds since.
    rejected_text: dict[str, list[int]] = {}

    @classmethod
    def read(cls, folder: DataFolder) -> Self:
        with suppress(OSError, ValueError):
            return msgspec.json.decode(folder.gate.read_bytes(), type=cls)
        return cls()

    def write(self, folder: DataFolder) -> None:
        if self != self.read(folder):
            replace_file(folder.gate, msgspec.json.encode(self).decode())

    def since_best(self, host: str) -> Amount:
        """How much more the best recent build had than the live one."""
        latest_first = [build.get(host, (0, 0)) for build in reversed(self.losses)]
        pages, text = (max(accumulate((one[n] for one in latest_first), initial=0)) for n in (0, 1))
        return pages, text

    def published(self, lost: dict[str, Amount], with_last: bool = False) -> GateState:
        earlier = self.losses
        if with_last and earlier:
            earlier, last, lost = earlier[:-1], earlier[-1], dict(lost)
            for host, (pages, text) in last.items():
                more_pages, more_text = lost.get(host, (0, 0))
                lost[host] = pages + more_pages, text + more_text
        return GateState((*earlier, lost)[-RECENT_BUILDS:])

    def refused(self, store_state: str) -> GateState:
        refusals = tuple(dict.fromkeys([*self.refusals, store_state]))
        return replace(self, refusals=refusals[-MAX_REFUSALS:])
