"""The records that the page store keeps of crawls: the seeds, and what became of each URL.

A pass is one crawl of one seed, from its start until its queue is empty or its budget is spent,
over however many runs that takes. Passes are numbered across all seeds.

Records that are `array_like` are stored by position, so new fields go at the end, with defaults.
"""

from enum import StrEnum

import msgspec


class Outcome(StrEnum):
    QUEUED = "queued"
    STORED = "stored"
    REDIRECTED = "redirected"
    IGNORED = "ignored"  # never queued: no seed wants it
    SKIPPED = "skipped"  # queued, but not allowed or not a page
    FAILED = "failed"  # it may work another time
    GONE = "gone"
    LISTED = "listed"  # wanted only as a sitemap or feed


class Departure(StrEnum):
    """Why a document left the store."""

    BANNED = "banned"
    WITHDRAWN = "withdrawn"  # by 410, noindex or robots.txt, or by a refusal that lasted
    EXPIRED = "expired"  # it kept failing, or nothing led to it any more
    MISSING = "missing"  # one 404, which may also be an accident
    MOVED = "moved"  # it redirects


class UrlRecord(msgspec.Struct, array_like=True, gc=False):
    """One URL in the pass that last met it."""

    url: str
    crawl_pass: int
    depth: int
    referrer: str  # the page or redirect that first led here; empty for a seed
    redirects: int = 0  # how many in a row led here
    outcome: Outcome = Outcome.QUEUED
    reason: str = ""  # one of a few phrases, by which reports count
    detail: str = ""  # the rule, the error, or the redirect's target
    trusted: bool = False  # no public site led here, so its address may be private
    sitemap: bool = False  # it is wanted as a sitemap or feed
    streak: int = 0  # how many pages in a row, on the way here, had nothing new
    again: bool = False  # it is being asked for a second time in this pass
    recheck: bool = False  # nothing led to it, and it is only asked whether it is still there
    may_be_view: bool = False  # its URL follows from another page's
    is_unendorsed: bool = False  # the link to it says nofollow


class FetchRecord(msgspec.Struct, array_like=True, gc=False):
    """A URL's last good response. Only one that is STORED has a document and a body."""

    url: str
    outcome: Outcome = Outcome.STORED
    reason: str = ""
    detail: str = ""  # for a duplicate or a refresh, the URL that stands for it
    etag: str = ""
    modified: str = ""
    robots: str = ""  # its X-Robots-Tag, which can change while the ETag does not
    digest: bytes = b""  # of the response
    fingerprint: bytes = b""  # of what was read from it; duplicates share one
    selectors: bytes = b""  # a digest of those that it was read with
    canonical: str = ""
    follow: bool = True  # whether its document's links may be followed
    leads: bytes = b""  # further URLs to follow, each ended by \n
    sitemaps: bytes = b""  # the same for sitemaps and feeds
    private: bool = False  # it came from an address that is not public
    login: bool = False  # it was asked for with credentials
    seed: str = ""  # the seed that last reached it
    first_pass: int = 0
    crawl_pass: int = 0
    depth: int = 0
    failure: str = ""  # why that pass could not confirm it
    misses: int = 0  # finished passes in a row that did not confirm it
    missed_in: int = 0  # the last of them
    linked: bool = True  # false if its last pass only rechecked it
    maybe_private: bool = False  # only a proxy knew its address. Its links are not trusted
    reader: bytes = b""  # a digest of the version and settings that it was read with
    unendorsed: bytes = b""  # those of its site's URLs that it only links to with nofollow
    leads_on: bool = False  # it is only a view, but a page was found through it
    title: bytes = b""  # a digest of it
    stamps: bytes = b""  # of a sitemap or feed: a line for each URL, with its date as written
    is_feed: bool = False  # it lists only the latest pages


class QuarantineRecord(msgspec.Struct, array_like=True, gc=False):
    """A response that would remove or replace a stored page. If many URLs give the same one,
    it is the site that has failed."""

    signature: str  # what such responses have in common
    fetched: FetchRecord  # as it would be
    document: bytes = b""
    body: bytes = b""


class Heartbeat(msgspec.Struct):
    """A crawl under way, as of its last commit. Times are Unix times."""

    process: int
    started: float
    updated: float
    stored: int
    queued: int


class Rules(msgspec.Struct, frozen=True):
    """Which URLs a pass takes. A pass is only resumed under the rules that it began with."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_depth: int = 0
    scope: str = "folder"
    hosts: tuple[str, ...] = ()


class SeedOptions(msgspec.Struct, frozen=True):
    """The command line's choices for a seed. Where one is None, the config decides."""

    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] | None = None
    max_pages: int | None = None
    max_depth: int | None = None
    scope: str | None = None
    hosts: tuple[str, ...] | None = None
    max_pages_per_host: int | None = None


class Seed(msgspec.Struct):
    """Stored as JSON, so a field that is renamed must keep its stored `name`."""

    url: str
    named: bool = False  # given as an argument, so it runs whatever the config lists
    guessed: bool = False  # given with no scheme
    worked: bool = False  # it has given a page, in this pass or before
    options: SeedOptions = SeedOptions()
    stem: str | None = None  # for a sitemap or feed: the folder of the pages that it lists
    last_success: float | None = None  # Unix time
    error: str = ""  # why its last run failed
    lasting: Rules | None = None  # `rules`, less the flags that narrowed one run
    is_refresh: bool = False  # this is a copy for a pass of `--changed`, and is never stored
    refresh_pass: int = 0  # the latest of those
    undated_changes: int = 0  # pages that its last pass found changed, though not their dates
    # Its latest pass.
    trial: bool = False  # its limits are tighter than usual, so it rechecks nothing
    crawl_pass: int = msgspec.field(default=0, name="lap")
    rules: Rules = Rules()
    budget: int = 0
    origins: list[str] = []  # its own, then those that it redirected to
    stored: int = 0
    queued: int = 0
    host_budget: int = 0
    tried: int = 0  # URLs taken from the queue, whatever came of them
    sitemaps: int = msgspec.field(default=0, name="listings")
    finalized: bool = msgspec.field(default=True, name="reviewed")  # false until the pass ends
    # URLs by outcome, then by reason.
    outcomes: dict[str, dict[str, int]] = msgspec.field(default_factory=dict, name="fates")
    examples: dict[str, list[str]] = {}  # the first few URLs that failed, or are gone, or traps

    @property
    def tried_enough(self) -> bool:
        """Redirects, errors and duplicates store nothing, and can be endless too."""
        return self.tried >= 10 * self.budget + 1000

    @property
    def unfinished(self) -> bool:
        return self.queued > 0 and self.stored < self.budget and not self.tried_enough


pack = msgspec.msgpack.Encoder().encode
unpack_url_record = msgspec.msgpack.Decoder(UrlRecord).decode
unpack_fetch_record = msgspec.msgpack.Decoder(FetchRecord).decode
unpack_quarantined = msgspec.msgpack.Decoder(QuarantineRecord).decode
