"""A page leaves the store when `expire_after` passes in a row have failed on it, have not reached
it, or have not wanted it. A pass that could not tell counts for nothing."""

from crawler.frontier.dates import forget_dates
from crawler.frontier.health import REFUSALS, Health
from crawler.frontier.passes import CrawlPass
from crawler.frontier.stamps import forget_stamps
from crawler.frontier.state import HOST_BUDGET, CrawlState
from crawler.policies.scope import Refusal
from crawler.records import VIEW
from crawler.selection import SeedScopes
from crawler.settings import CrawlSettings
from orbcore.store.crawl_records import (
    Departure,
    FetchRecord,
    Outcome,
    Seed,
    UrlRecord,
    unpack_url_record,
)

UNLINKED = "no link led to it"


class Expiry:
    def __init__(
        self, state: CrawlState, ended: list[CrawlPass], health: Health, settings: CrawlSettings
    ) -> None:
        self._state, self._crawldb, self._health = state, state.crawldb, health
        self._expire_after = settings.expire_after
        running = [one.seed for one in state.passes if not one.seed.is_refresh]
        self._seeds: dict[str, Seed] = {one.url: one for one in (*self._crawldb.seeds(), *running)}
        self._scopes = SeedScopes(self._crawldb, settings, self._seeds.values())
        self._ended = {crawl_pass.seed.url: crawl_pass for crawl_pass in ended}
        # The passes that show what their seeds want and reach.
        self._sound = {url: one for url, one in self._ended.items() if self._is_sound(one)}
        for url, heirs in self._scopes.replaced.items():
            if all(heir in self._sound for heir in heirs):
                self._sound[url] = max((self._sound[heir] for heir in heirs), key=_number)

    def run(self) -> None:
        owners = set()
        for fetched in self._crawldb.fetch_records():
            if self._age(fetched):
                owners.add(fetched.seed)
        for url in self._scopes.replaced.keys() - owners:
            self._crawldb.drop_seed(self._seeds[url])
        self._crawldb.drop_old_departures()
        self._drop_old_urls()

    def _is_sound(self, crawl_pass: CrawlPass) -> bool:
        site = self._health.of(crawl_pass.seed.url)
        is_healthy = site.is_up and not (site.has_outage or site.login_failed)
        is_limited = crawl_pass.is_partial or crawl_pass.seed.trial
        return is_healthy and crawl_pass.seed.stored > 0 and not is_limited

    def _age(self, fetched: FetchRecord) -> bool:
        """Returns whether the page stays."""
        crawl_pass = self._ended.get(fetched.seed) or self._sound.get(fetched.seed)
        if not crawl_pass or fetched.missed_in == crawl_pass.number:
            return True
        is_reached = fetched.crawl_pass >= crawl_pass.number  # or by a later refresh
        if is_reached and fetched.linked and not fetched.failure:
            return True
        if (
            is_reached
            and fetched.failure
            and not self._health.of(fetched.url).spares(fetched.failure)
        ):
            return self._miss(crawl_pass, fetched, fetched.failure)
        if (is_reached and fetched.linked) or fetched.seed not in self._sound:
            return True

        owner = fetched.seed if fetched.outcome is Outcome.LISTED else self._scopes.owner(fetched)
        if isinstance(owner, Refusal):
            return self._miss(crawl_pass, fetched, owner.reason)
        if owner != fetched.seed and owner in self._seeds:
            fetched.seed = owner
            self._crawldb.put_fetch_record(fetched)
        elif _would_have_reached(crawl_pass, fetched):
            return self._miss(crawl_pass, fetched, UNLINKED)
        elif is_reached and not fetched.failure and fetched.misses:
            fetched.misses = 0
            self._crawldb.put_fetch_record(fetched)
        return True

    def _miss(self, crawl_pass: CrawlPass, fetched: FetchRecord, why: str) -> bool:
        fetched.misses, fetched.missed_in = fetched.misses + 1, crawl_pass.number
        if fetched.misses < self._expire_after:
            self._crawldb.put_fetch_record(fetched)
            return True
        url = fetched.url
        self._state.page_writer.remove(
            url, Departure.WITHDRAWN if why in REFUSALS else Departure.EXPIRED
        )
        if self._crawldb.departure(url) is not Departure.MOVED:
            self._crawldb.put_redirect(url, "")
        record = self._crawldb.url_record(url) or UrlRecord(url, 0, fetched.depth, "")
        record.crawl_pass = crawl_pass.number
        detail = f"in {fetched.misses} crawls: {why}"
        self._state.passes.decide(record, Outcome.SKIPPED, "expired", detail)
        return False

    def _drop_old_urls(self) -> None:
        """Forget the URLs that no seed's latest pass met, so that the store does not only grow."""
        crawldb, current = self._crawldb, {seed.crawl_pass for seed in self._seeds.values()}
        cut_short = any(one.error or one.halted or one.seed.queued for one in self._state.passes)
        are_first_passes = max(current) == len(current)  # they are numbered 1, 2, 3 and so on
        if cut_short or are_first_passes:
            return
        for place, packed in crawldb.rows("urls"):
            record = unpack_url_record(packed)
            if record.crawl_pass in current or crawldb.get("copies", record.url.encode()):
                continue
            # An older index may still have a page under the URL that it has moved from.
            if crawldb.departure(record.url) is not Departure.MOVED:
                crawldb.delete_row("urls", place)
                forget_dates(crawldb, record.url)
                forget_stamps(crawldb, record.url)
                if record.outcome is Outcome.REDIRECTED or record.reason == VIEW:
                    crawldb.put_redirect(record.url, "")


def _would_have_reached(crawl_pass: CrawlPass, fetched: FetchRecord) -> bool:
    seed = crawl_pass.seed
    hit_a_budget = seed.queued or crawl_pass.count_of(Outcome.IGNORED, HOST_BUDGET)
    return not hit_a_budget and fetched.depth <= seed.rules.max_depth


def _number(crawl_pass: CrawlPass) -> int:
    return crawl_pass.number
