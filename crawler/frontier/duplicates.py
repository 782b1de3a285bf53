"""At the end of a pass: obeys canonical links, and finds each duplicate an original that lives."""

from collections.abc import Iterator

from crawler.frontier.state import CrawlState
from crawler.policies.novelty import believes_canonical
from crawler.records import DUPLICATE
from orbcore.store.crawl_records import Departure, FetchRecord, Outcome


def resolve_duplicates(state: CrawlState, ended: set[int]) -> None:
    def confirmed() -> Iterator[FetchRecord]:
        records = state.crawldb.scan_fetch_records()
        return (one for one in records if one.crawl_pass in ended and not one.failure)

    for url in [one.url for one in confirmed() if one.outcome is Outcome.STORED and one.canonical]:
        if fetched := state.crawldb.fetch_record(url):
            _obey_canonical(state, fetched)
    for url in [one.url for one in confirmed() if one.reason == DUPLICATE and one.linked]:
        if fetched := state.crawldb.fetch_record(url):
            _find_original(state, fetched)


def _obey_canonical(state: CrawlState, fetched: FetchRecord) -> None:
    other = state.crawldb.fetch_record(fetched.canonical)
    is_refresh = state.passes[fetched.crawl_pass].seed.is_refresh
    if other and other.outcome is Outcome.STORED and (is_refresh or _is_reached(state, other)):
        page, canonical = map(state.crawldb.document, (fetched.url, other.url))
        if page and canonical and believes_canonical(page, canonical):
            state.page_writer.fold(fetched, other.url)


def _find_original(state: CrawlState, duplicate: FetchRecord) -> None:
    """If the page that stood for a duplicate has changed or left, it is fetched again."""
    crawldb, crawl_pass = state.crawldb, state.passes[duplicate.crawl_pass]
    holder = state.page_writer.original(duplicate.fingerprint) or duplicate.canonical
    original = crawldb.fetch_record(holder) if holder else None
    if original and original.outcome is Outcome.STORED:
        is_orphan = original.seed == duplicate.seed and not _is_reached(state, original)
        if (
            not is_orphan
            or crawl_pass.seed.queued
            or crawl_pass.is_partial
            or crawl_pass.seed.trial
        ):
            if original.url != duplicate.detail:
                state.page_writer.demote(duplicate, original.url)
            return
        crawldb.discard(original.url)
        crawldb.note_departure(original.url, Departure.EXPIRED)
    if (record := state.passes.seen(duplicate.url)) and not record.again:
        record.again = True
        crawldb.discard(duplicate.url)
        state.frontier.add_again(record)


def _is_reached(state: CrawlState, fetched: FetchRecord) -> bool:
    return state.passes.have_reached(fetched) and fetched.linked
