"""What the page store remembers of crawls: the seeds, and each URL's fate.

A lap is one crawl of one seed, from its start until its queue is empty or its budget is spent,
over however many runs that takes. Laps are numbered across all seeds.
"""

from enum import StrEnum

import msgspec

from store.pages import PageStore, key


class Outcome(StrEnum):
    QUEUED = "queued"
    STORED = "stored"
    REDIRECTED = "redirected"
    IGNORED = "ignored"  # never queued: no seed wants it
    SKIPPED = "skipped"  # queued, but not allowed or not a page
    FAILED = "failed"  # it may work another time
    GONE = "gone"


class Visit(msgspec.Struct, array_like=True, gc=False):
    """One URL in the lap that last met it. New fields go at the end, with defaults."""

    url: str
    lap: int
    depth: int
    referrer: str  # the page or redirect that first led here; empty for a seed
    redirects: int = 0  # how many in a row led here
    outcome: Outcome = Outcome.QUEUED
    reason: str = ""  # one of a few phrases, by which reports count
    detail: str = ""  # the rule, the error, or the redirect's target


class Rules(msgspec.Struct, frozen=True):
    """Which URLs a lap takes. A lap is only resumed under the rules that it began with."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_depth: int = 0


class Seed(msgspec.Struct):
    url: str
    named: bool = False  # given as an argument, so it runs whatever the config lists
    guessed: bool = False  # given with no scheme
    worked: bool = False  # it has given a page, in this lap or before
    # The command line's choices for it; None leaves one to the config.
    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] | None = None
    max_pages: int | None = None
    max_depth: int | None = None
    # Its latest lap.
    lap: int = 0
    rules: Rules = Rules()
    budget: int = 0
    origins: list[str] = []  # its own, then those that it redirected to
    stored: int = 0
    queued: int = 0

    @property
    def unfinished(self) -> bool:
        return self.queued > 0 and self.stored < self.budget


pack_visit = msgspec.msgpack.Encoder().encode
unpack_visit = msgspec.msgpack.Decoder(Visit).decode


def read_seeds(pages: PageStore) -> list[Seed]:
    with pages.transaction() as txn:
        values = txn.cursor(pages.tables["seeds"]).iternext(keys=False)
        return [msgspec.json.decode(value, type=Seed) for value in values]


def read_visit(pages: PageStore, url: str) -> Visit | None:
    with pages.transaction() as txn:
        packed = txn.get(key(url.encode()), db=pages.tables["urls"])
    return unpack_visit(packed) if packed else None
