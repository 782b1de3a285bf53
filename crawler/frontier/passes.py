"""The seeds of one run, which of them takes a URL, and the record of each URL's fate."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from msgspec.structs import replace

from crawler.policies.scope import Refusal, Scope
from crawler.policies.traps import TRAP
from crawler.records import NO_TEXT, SHELL, VIEW, FetchFailure
from crawler.urls import origin
from orbcore.store.crawl_records import (
    FetchRecord,
    Outcome,
    Rules,
    Seed,
    UrlRecord,
    pack,
    unpack_url_record,
)
from orbcore.store.crawldb import CrawlDb

MAX_EXAMPLES = 100
_MAX_FOLDERS = 1000


class CrawlPass:
    """A seed while it is being crawled."""

    def __init__(self, seed: Seed) -> None:
        self.seed = seed
        self.number = seed.crawl_pass
        self.scope = Scope(seed)
        self.in_flight = 0
        self.halted: FetchFailure | None = None  # why its own host gets no more requests
        self.error = ""  # what was found at its end
        self.rechecks = 0  # that are waiting or in flight
        self.notices: list[str] = []
        self.signatures: Counter[str] = Counter()  # of its quarantined responses
        self.outside: Counter[str] = Counter()  # refused URLs, by a folder that would hold them
        self.views: Counter[str] = Counter()  # URLs that were not asked for, by why
        self.refused_views: set[str] = set()  # those URLs, as they may yet be wanted
        self.nofollow_pages = 0  # whose robots tags kept their links from being followed
        self._before, self._stored_before = self._outcomes(), seed.stored

    def has_room(self) -> bool:
        return self.seed.stored + self.in_flight < self.seed.budget and not self.seed.tried_enough

    def may_take_from(self, finder: CrawlPass) -> bool:
        """A refresh takes nothing from a full pass, which finds unchanged pages too."""
        is_fit = finder.seed.is_refresh or not self.seed.is_refresh
        return self is not finder and is_fit and self.has_room()

    @property
    def is_partial(self) -> bool:
        """Whether a flag keeps this run from pages that the seed wants."""
        rules, lasting = self.seed.rules, self.seed.lasting or self.seed.rules
        return rules != replace(lasting, max_depth=rules.max_depth)

    @property
    def has_ended(self) -> bool:
        return not (self.halted or self.seed.unfinished or self.rechecks)

    @property
    def stored_now(self) -> int:
        return max(self.seed.stored - self._stored_before, 0)

    def count_of(self, outcome: Outcome, reason: str) -> int:
        return self.seed.outcomes.get(outcome, {}).get(reason, 0)

    def this_run(self) -> Counter[tuple[str, str]]:
        """URLs by outcome and reason."""
        return self._outcomes() - self._before

    def note_outside(self, url: str) -> None:
        folder = f"{origin(url)}/"
        if self.scope.folder.startswith(folder):
            folder = self.scope.folder
            while not url.startswith(folder):
                folder = folder[: folder.rindex("/", 0, -1) + 1]
        if len(self.outside) < _MAX_FOLDERS or folder in self.outside:
            self.outside[folder] += 1

    def count(self, record: UrlRecord, change: int) -> None:
        seed = self.seed
        reasons = seed.outcomes.setdefault(record.outcome, {})
        reasons[record.reason] = reasons.get(record.reason, 0) + change
        if record.outcome is Outcome.STORED and not record.recheck:
            seed.stored += change

    def note_example(self, kind: str, url: str) -> None:
        examples = self.seed.examples.setdefault(kind, [])
        if len(examples) < MAX_EXAMPLES and url not in examples:
            examples.append(url)

    def _outcomes(self) -> Counter[tuple[str, str]]:
        outcomes = self.seed.outcomes
        return Counter({(o, reason): n for o in outcomes for reason, n in outcomes[o].items()})


class Passes:
    """Seeds share one seen set, so a page that is in several scopes is fetched once."""

    def __init__(self, crawldb: CrawlDb, seeds: list[Seed]) -> None:
        self._crawldb = crawldb
        self._passes = {seed.crawl_pass: CrawlPass(seed) for seed in seeds}
        self._numbers = {seed.url: seed.crawl_pass for seed in seeds}
        self.changed = set(self)  # since the last commit
        # By folder, with no slash at its end, and then by rules. Each group takes the same URLs.
        self._by_folder: defaultdict[str, dict[Rules, list[CrawlPass]]] = defaultdict(dict)
        for crawl_pass in self:
            self.register(crawl_pass)
        if any(crawl_pass.count_of(Outcome.IGNORED, VIEW) for crawl_pass in self):  # it resumes
            for _, packed in crawldb.rows("urls"):
                record = unpack_url_record(packed)
                if record.reason == VIEW and record.crawl_pass in self:
                    self[record.crawl_pass].refused_views.add(record.url)

    def __iter__(self) -> Iterator[CrawlPass]:
        return iter(self._passes.values())

    def __contains__(self, number: int) -> bool:
        return number in self._passes

    def __getitem__(self, number: int) -> CrawlPass:
        return self._passes[number]

    def seen(self, url: str) -> UrlRecord | None:
        """The URL's record, if one of these passes has met it."""
        record = self._crawldb.url_record(url)
        return record if record and record.crawl_pass in self._passes else None

    def have_reached(self, fetched: FetchRecord) -> bool:
        """A refresh between two runs of a pass counts as part of it."""
        number = fetched.crawl_pass
        return number in self._passes or number > self._numbers.get(fetched.seed, number)

    def record(self, record: UrlRecord) -> None:
        """Write a URL's record, and keep its pass's counts true."""
        if before := self.seen(record.url):
            self[before.crawl_pass].count(before, -1)
            self[before.crawl_pass].refused_views.discard(record.url)
            self.changed.add(self[before.crawl_pass])
        self._crawldb.put("urls", record.url.encode(), pack(record))
        if crawl_pass := self._passes.get(record.crawl_pass):
            crawl_pass.count(record, 1)
            self.changed.add(crawl_pass)
            if record.reason == VIEW:
                crawl_pass.views[record.detail] += 1
                crawl_pass.refused_views.add(record.url)
            elif record.outcome in (Outcome.FAILED, Outcome.GONE):
                crawl_pass.note_example(record.outcome, record.url)
            elif record.reason in (TRAP, SHELL, NO_TEXT):
                crawl_pass.note_example(record.reason, record.url)

    def decide(
        self, record: UrlRecord, outcome: Outcome, reason: str = "", detail: str = ""
    ) -> None:
        record.outcome, record.reason, record.detail = outcome, reason, detail
        self.record(record)

    def taker(self, finder: CrawlPass, record: UrlRecord, vouched: bool) -> CrawlPass | Refusal:
        """The pass that found the URL if it wants it, else any other that does, else why not."""
        url, depth, sitemap = record.url, record.depth, record.sitemap
        refusal = finder.scope.refusal(url, depth, sitemap, vouched)
        if refusal is None:
            return finder
        site, path = origin(url), url[len(origin(url)) :].partition("?")[0]
        for folder in accumulate([f"/{name}" for name in path.split("/")[1:]], initial=site):
            for group in self._by_folder.get(folder, {}).values():
                other = next((one for one in group if one.may_take_from(finder)), None)
                if other and not other.scope.refusal(url, depth or 1, sitemap):
                    return other
        return refusal

    def register(self, crawl_pass: CrawlPass) -> None:
        """Let a pass take other passes' links. Call it again when its scope has grown."""
        rules = crawl_pass.seed.rules
        for site in crawl_pass.seed.origins:
            folder = site if rules.hosts else site + crawl_pass.scope.stem
            self._by_folder[folder].setdefault(rules, []).append(crawl_pass)

    def extend(self, crawl_pass: CrawlPass, site: str) -> None:
        """Carry a pass's scope over to another origin."""
        if site not in crawl_pass.seed.origins:
            crawl_pass.seed.origins.append(site)
            self.register(crawl_pass)
