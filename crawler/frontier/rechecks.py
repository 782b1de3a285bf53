"""The requests at the end of a pass that no link asks for.

A stored page that the pass did not reach is asked whether it is still there, as a site drops its
links to what it withdraws, and a budget may never reach a page again. And where a site with a
login refuses pages, a few that it gave are asked for without the login, to see if it still works.
"""

from collections import Counter, defaultdict
from random import Random

from crawler.frontier.health import Health
from crawler.frontier.passes import CrawlPass
from crawler.frontier.state import CrawlState
from crawler.policies import logins, traps
from crawler.records import DENIALS, PRIVATE
from crawler.urls import origin
from orbcore.secrets import without_secrets
from orbcore.store.crawl_records import FetchRecord, Outcome, UrlRecord

LOGIN_PROBES = 8

_NEVER_ASKED = (traps.TRAP, logins.UNSAFE.reason, logins.ACTS.reason, PRIVATE)


def add_rechecks(state: CrawlState, health: Health, ended: list[CrawlPass]) -> None:
    """As many as the budget, the longest unconfirmed first; and besides, those that are failing."""
    by_seed = {one.seed.url: one for one in ended if not one.seed.trial}
    unreached: defaultdict[CrawlPass, list[tuple[bool, int, str]]] = defaultdict(list)
    done: Counter[CrawlPass] = Counter()  # in an earlier run of this pass
    for fetched in state.crawldb.scan_fetch_records():
        crawl_pass = by_seed.get(fetched.seed)
        if not crawl_pass or fetched.outcome is not Outcome.STORED:
            continue
        if state.passes.have_reached(fetched):
            done[crawl_pass] += not fetched.linked
        elif health.of(fetched.url).is_up and may_recheck(state, crawl_pass, fetched):
            unreached[crawl_pass].append((not fetched.failure, fetched.crawl_pass, fetched.url))
    for crawl_pass, pages in unreached.items():
        budget, failing = crawl_pass.seed.budget, sum(not is_sound for is_sound, *_ in pages)
        room = budget + min(failing, 2 * budget) - done[crawl_pass]
        for *_, url in sorted(pages)[: max(room, 0)]:
            add_recheck(state, crawl_pass, url)


def add_login_probes(state: CrawlState, health: Health, ended: list[CrawlPass]) -> None:
    doubted = {site for site in state.logged_in if health.of(f"{site}/").needs_login}
    for crawl_pass in ended:
        if any(map(crawl_pass.seed.outcomes.get(Outcome.FAILED, {}).get, DENIALS)):
            doubted.update(state.logged_in.intersection(crawl_pass.seed.origins))
    if not doubted:
        return
    by_number, healthy = {one.number: one for one in ended}, defaultdict(list)
    for fetched in state.crawldb.scan_fetch_records():
        came = fetched.outcome is Outcome.STORED and not fetched.failure
        if came and fetched.crawl_pass in by_number and origin(fetched.url) in doubted:
            healthy[origin(fetched.url)].append((fetched.url, fetched.crawl_pass))
    chance = Random(max(by_number))  # other pages each time, as few may be private
    for pages in healthy.values():
        for url, number in chance.sample(pages, min(len(pages), LOGIN_PROBES)):
            add_recheck(state, by_number[number], url, anonymous=True)


def may_recheck(state: CrawlState, crawl_pass: CrawlPass, fetched: FetchRecord) -> bool:
    url, record = fetched.url, state.crawldb.url_record(fetched.url)
    return not (
        crawl_pass.scope.refusal_at_any_depth(url, max(fetched.depth, 1))
        or (record and record.reason in _NEVER_ASKED)
        or state.follower.is_banned(crawl_pass, url)
        or state.follower.is_unsafe(url)
        or without_secrets(url) != url
    )


def add_recheck(
    state: CrawlState, crawl_pass: CrawlPass, url: str, anonymous: bool = False
) -> None:
    fetched, before = state.crawldb.fetch_record(url), state.crawldb.url_record(url)
    assert fetched
    record = UrlRecord(url, 0, max(fetched.depth, 1), before.referrer if before else "")
    record.trusted = fetched.private
    state.frontier.add_recheck(crawl_pass, record, anonymous)
