"""Whether each site is up, judged over all its seeds, and so whether to believe its failures.

If some of a site's pages work, its answers for the others, such as 404, are believed. If none
works, or its login has failed, the site keeps every page.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from crawler.frontier import quarantine
from crawler.frontier.passes import Passes
from crawler.policies import logins
from crawler.policies.scope import MAX_REDIRECTS
from crawler.records import DENIALS, DUPLICATE, WITHDRAWALS
from crawler.urls import origin
from orbcore.store.crawl_records import FetchRecord, Outcome, QuarantineRecord
from orbcore.store.crawldb import CrawlDb, unpack_document

BLOCKED, ONE_TARGET, NOT_FOUND = "blocked", "redirected to one page", "not found"
REFUSALS = (*DENIALS, *WITHDRAWALS, BLOCKED, ONE_TARGET, NOT_FOUND)  # other failures are errors

MANY = 3  # responses that are alike, or new pages, are no accident
WHOLESALE = 0.4  # the share of a site's pages whose failure raises an alarm
MANY_MISSING, SLACK = 0.3, 2  # the share of 404s, plus a few, above which they must last to count


@dataclass
class SiteHealth:
    """Counts of a site's pages. Only `stored` has those that this run did not reach."""

    stored: int = 0  # by earlier passes
    asked: int = 0  # of those
    linked: int = 0  # of those asked for, all but the rechecks
    confirmed: int = 0
    new: int = 0
    failures: Counter[str] = field(default_factory=Counter)  # of those asked for, by reason
    linked_failures: Counter[str] = field(default_factory=Counter)
    passes: set[int] = field(default_factory=set)  # that asked
    shows_life: bool = False  # a quarantined response is a real page, or leads to one
    missing: int = 0  # quarantined 404s
    needs_login: bool = False  # a page that failed was last fetched with credentials
    login_proven: bool = False

    @property
    def is_up(self) -> bool:
        nothing_failed = not self.failures
        return nothing_failed or self.shows_life or self.confirmed > 0 or self.new >= MANY

    @property
    def login_in_doubt(self) -> bool:
        return self.needs_login and not self.login_proven

    @property
    def login_failed(self) -> bool:
        """Some sites answer 404 for what is private, so a few of those are a sign too."""
        denied = any(self.failures[reason] for reason in (*DENIALS, BLOCKED, ONE_TARGET))
        return self.login_in_doubt and (denied or self.failures[NOT_FOUND] >= MANY)

    @property
    def has_outage(self) -> bool:
        return self._is_wholesale(self.linked_failures.keys() - {*REFUSALS, quarantine.HELD})

    @property
    def refuses_much(self) -> bool:
        return self._is_wholesale(REFUSALS)

    def spares(self, failure: str) -> bool:
        """Whether a failure says nothing of its page."""
        if not self.is_up:
            return True
        return self.login_failed if failure in REFUSALS else self.has_outage

    def _is_wholesale(self, reasons: Iterable[str]) -> bool:
        return sum(self.linked_failures[one] for one in reasons) >= max(2, WHOLESALE * self.linked)


class Health:
    """A site is an origin, with the others that its seeds have redirected to."""

    def __init__(self, crawldb: CrawlDb, passes: Passes, proven_logins: set[str]) -> None:
        self._crawldb, self._passes, self._proven_logins = crawldb, passes, proven_logins
        self.sites: defaultdict[str, SiteHealth] = defaultdict(SiteHealth)
        self._names: dict[str, str] = {}  # from an origin to its site
        self._alike: Counter[tuple[str, str]] = Counter()  # quarantined, by site and signature
        # These two outlast the quarantine that shows them.
        self._gates: set[str] = set()  # pages that many URLs redirect to
        self._alive: set[str] = set()  # sites

    def name_of(self, url: str) -> str:
        site = origin(url)
        return self._names.get(site, site)

    def of(self, url: str) -> SiteHealth:
        return self.sites[self.name_of(url)]

    def survey(self) -> None:
        """Count afresh."""
        self.sites.clear()
        for origins in (crawl_pass.seed.origins for crawl_pass in self._passes):
            name = next((self._names[one] for one in origins if one in self._names), origins[-1])
            self._names.update(dict.fromkeys(origins, name))
        self._alike = Counter(
            (self.name_of(one.fetched.url), one.signature) for one in self._held()
        )
        for held in self._held():
            new = held.fetched
            if new.outcome is Outcome.REDIRECTED and self._count_alike(held) > 1:
                self._gates.update(self._chain(new.detail))
            elif new.outcome is Outcome.GONE and new.reason not in WITHDRAWALS:
                self.of(new.url).missing += 1
        for fetched in self._crawldb.scan_fetch_records():
            if fetched.outcome is Outcome.STORED:
                self._count(fetched)
            elif self._is_refreshed_listing(fetched):  # a refresh may ask for no page that is well
                self.of(fetched.url).shows_life = True
        self._find_life()
        for name in self._alive:
            self.sites[name].shows_life = True
        for site in self._proven_logins:
            self.of(f"{site}/").login_proven = True

    def verdict(self, held: QuarantineRecord, old: FetchRecord | None) -> str:
        """Why a response counts as a failure, or "" if it is to be believed."""
        new, site, alike = held.fetched, self.of(held.fetched.url), self._count_alike(held)
        is_notice = held.signature.startswith(quarantine.TEXT) and alike >= MANY
        if new.reason in WITHDRAWALS:
            if is_notice and (site.login_in_doubt or not site.is_up):
                return BLOCKED
            return "" if site.is_up else new.reason
        if new.outcome is Outcome.GONE:
            is_many = site.missing > MANY_MISSING * site.stored + SLACK
            waits = is_many or site.login_in_doubt or (old and old.misses)
            return NOT_FOUND if waits or not site.is_up else ""
        is_widespread = alike >= MANY and (site.login_in_doubt or 2 * alike >= site.asked)
        if is_notice or is_widespread or not site.is_up:
            return ONE_TARGET if new.outcome is Outcome.REDIRECTED else BLOCKED
        return ""

    def _held(self) -> Iterator[QuarantineRecord]:
        for crawl_pass in self._passes:
            if crawl_pass.signatures:
                yield from (held for _, held in self._crawldb.quarantined(crawl_pass.number))

    def _is_refreshed_listing(self, fetched: FetchRecord) -> bool:
        came = fetched.outcome is Outcome.LISTED and not fetched.failure
        number = fetched.crawl_pass
        return came and number in self._passes and self._passes[number].seed.is_refresh

    def _count_alike(self, held: QuarantineRecord) -> int:
        return self._alike[self.name_of(held.fetched.url), held.signature]

    def _count(self, fetched: FetchRecord) -> None:
        site, is_reached = self.of(fetched.url), fetched.crawl_pass in self._passes
        # A login page works best when nothing else does.
        is_healthy = not (
            fetched.failure or fetched.url in self._gates or logins.is_login_page(fetched.url)
        )
        if is_reached and fetched.first_pass == fetched.crawl_pass:
            site.new += is_healthy
            return
        site.stored += 1
        if is_reached:
            site.passes.add(fetched.crawl_pass)
            site.asked += 1
            site.linked += fetched.linked
            site.confirmed += is_healthy
            if fetched.failure:
                site.failures[fetched.failure] += 1
                site.linked_failures[fetched.failure] += fetched.linked
                site.needs_login |= fetched.login

    def _find_life(self) -> None:
        """A site lives if a page has moved or was rewritten, unlike any other."""
        if self._alike:  # what looked unlike any other may have found its like since
            self._alive.clear()
        titles: defaultdict[str, Counter[bytes]] = defaultdict(Counter)
        for held in self._held():
            new, name = held.fetched, self.name_of(held.fetched.url)
            if name in self._alive or self.sites[name].is_up or self._count_alike(held) > 1:
                continue
            if new.outcome is Outcome.REDIRECTED and self._leads_to_page(new.detail):
                self._alive.add(name)
            elif new.outcome is Outcome.STORED and (before := self._crawldb.document(new.url)):
                after = unpack_document(held.document)
                titles[name][after.title] += 1
                links = {link.decode() for link in after.targets.split()} - {new.url}
                if (
                    after.title == before.title
                    or (before.text.strip() and quarantine.keeps_half(before.text, after.text))
                    or name in map(self.name_of, links)
                ):
                    self._alive.add(name)
        # A notice has one title, so different ones are real pages. A site of one page has no other.
        self._alive.update(
            name for name in titles if len(titles[name]) >= min(2, self.sites[name].stored)
        )

    def _leads_to_page(self, url: str) -> bool:
        *_, end = self._chain(url)
        fetched = self._crawldb.fetch_record(end)
        if not fetched or fetched.failure or end in self._gates or logins.is_login_page(end):
            return False
        is_page = fetched.outcome is Outcome.STORED or fetched.reason == DUPLICATE
        return is_page and fetched.crawl_pass in self._passes

    def _chain(self, url: str) -> Iterator[str]:
        for _ in range(MAX_REDIRECTS):
            yield url
            record = self._passes.seen(url)
            if not (record and record.outcome is Outcome.REDIRECTED):
                return
            url = record.detail
