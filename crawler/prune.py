"""What the operator's choices do to pages that are already stored. Nothing here fetches."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import NamedTuple

import msgspec

from crawler.policies.scope import OUT_OF_SCOPE, Scope
from crawler.records import Download, Page, Reading, digest
from crawler.seed_files import configured
from crawler.seeds import rules_for
from crawler.settings import CrawlSettings
from crawler.urls import origin, seed_url
from orbcore.progress import Progress, Step
from orbcore.store.crawldb import (
    PASS_NUMBER,
    CrawlDb,
    Outcome,
    Seed,
    SeedOptions,
    pack,
    unpack_document,
    unpack_quarantined,
    unpack_url_record,
)
from orbcore.store.pages import MAX_KEY_LENGTH, PageStore, key, unsqueeze

REREAD_AT_ONCE = 512


class Forgotten(NamedTuple):
    pages: int
    seeds: int


def forget(store: PageStore, covers: Callable[[str], bool], dry_run: bool = False) -> Forgotten:
    """Take out every document, record, queued URL and seed whose id or URL is covered."""
    with store.transaction(write=not dry_run) as txn:
        crawldb = CrawlDb(store, txn)
        ids = [id for id in _document_ids(crawldb) if covers(id)]
        seeds = crawldb.seeds()
        dropped = [seed for seed in seeds if covers(seed.url)]
        if dry_run:
            return Forgotten(len(ids), len(dropped))
        for id in ids:
            _take_out(crawldb, id)
        for fetched in crawldb.fetch_records():
            if covers(fetched.url):
                crawldb.discard(fetched.url)
        for _, value in crawldb.rows("redirects"):
            if covers(url := value.partition(b"\n")[0].decode()):
                crawldb.put_redirect(url, "")
        for place, value in crawldb.rows("doubts"):
            if covers(unpack_quarantined(value).fetched.url):
                crawldb.delete_row("doubts", place)
        passes = {seed.crawl_pass: seed for seed in seeds}
        for table in ("urls", "frontier"):
            for place, value in crawldb.rows(table):
                if covers(unpack_url_record(value).url):
                    crawldb.delete_row(table, place)
                    if table == "frontier" and (
                        seed := passes.get(PASS_NUMBER.unpack_from(place)[0])
                    ):
                        seed.queued -= 1
        for seed in seeds:
            crawldb.put_seed(seed)
        for seed in dropped:
            crawldb.drop_seed(seed)
    return Forgotten(len(ids), len(dropped))


def prepare_build(store: PageStore, settings: CrawlSettings, progress: Progress) -> int:
    """Bring stored pages into line with the settings. Returns how many changed or left."""
    reading = Reading.of(settings)
    with store.transaction(write=True) as txn:
        crawldb = CrawlDb(store, txn)
        seeds, replaced = _current_seeds(crawldb, settings)
        wishes = [
            (seed.url, seed.rules, rules_for(seed, settings, SeedOptions())) for seed in seeds
        ]
        state = f"{reading.selectors().hex()} {digest(msgspec.json.encode(wishes)).hex()}".encode()
        if crawldb.get("meta", b"upkept") == state:
            return 0
        narrowed, stale = _narrow(crawldb, seeds, replaced, settings, reading.selectors())
    if narrowed:
        progress(f"Pages taken out because the scope or patterns now exclude them: {narrowed:,}")
    changed = _reread(store, stale, settings, reading, progress) if stale else 0
    with store.transaction(write=True) as txn:
        CrawlDb(store, txn).put("meta", b"upkept", state)
    return narrowed + changed


def _current_seeds(crawldb: CrawlDb, settings: CrawlSettings) -> tuple[list[Seed], list[Seed]]:
    """Those that hold, and those that the config has replaced by others on the same origin. One
    that is merely missing from it holds: this may be another config, or none."""
    listed = set(map(seed_url, configured(settings)))
    sites = set(map(origin, listed))
    seeds: list[Seed] = []
    replaced: list[Seed] = []
    for seed in crawldb.seeds():
        holds = seed.named or seed.url in listed or origin(seed.url) not in sites
        (seeds if holds else replaced).append(seed)
    uncrawled = sorted(listed - {seed.url for seed in seeds})
    for seed in (Seed(url, origins=[origin(url)]) for url in uncrawled):
        seed.rules = rules_for(seed, settings, SeedOptions())
        seeds.append(seed)
    return seeds, replaced


def _narrow(
    crawldb: CrawlDb,
    seeds: list[Seed],
    replaced: list[Seed],
    settings: CrawlSettings,
    selectors: bytes,
) -> tuple[int, list[str]]:
    """Take out what no seed wants. Returns how many pages, and those read with other selectors."""
    # A page must pass the rules of its seed's last crawl, and those that the config now gives.
    scopes: dict[str, list[Scope]] = {}
    by_origin = defaultdict(list)
    for seed in seeds:
        rules = {seed.rules, rules_for(seed, settings, SeedOptions())}
        scopes[seed.url] = [Scope(msgspec.structs.replace(seed, rules=one)) for one in rules]
        for site in seed.origins:
            by_origin[site].append(seed.url)
    judged = {seed.url for seed in (*seeds, *replaced)}
    narrowed, stale = 0, []
    for fetched in crawldb.fetch_records():
        if fetched.seed in judged and fetched.outcome is not Outcome.LISTED:
            for owner in (fetched.seed, *by_origin[origin(fetched.url)], *scopes):
                depth = fetched.depth if owner == fetched.seed else int(fetched.url != owner)
                refusals = [
                    scope.refusal_at_any_depth(fetched.url, depth)
                    for scope in scopes.get(owner, ())
                ]
                if refusals and not any(refusals):
                    break
            else:
                narrowed += _take_out(crawldb, fetched.url, imported_too=False)
                _note_exclusion(crawldb, fetched.url, scopes.get(fetched.seed, []))
                continue
            if owner != fetched.seed:
                fetched.seed = owner
                crawldb.put_fetch_record(fetched)
        if fetched.outcome is Outcome.STORED and fetched.selectors != selectors:
            stale.append(fetched.url)
    for seed in replaced:
        crawldb.drop_seed(seed)
    return narrowed, stale


def _note_exclusion(crawldb: CrawlDb, url: str, scopes: list[Scope]) -> None:
    crawldb.put_redirect(url, "")
    if record := crawldb.url_record(url):
        refusals = filter(None, (scope.refusal_at_any_depth(url, 1) for scope in scopes))
        record.outcome = Outcome.IGNORED
        record.reason, record.detail = next(refusals, (OUT_OF_SCOPE, "its seed was replaced"))
        crawldb.put("urls", url.encode(), pack(record))


def _reread(
    store: PageStore, urls: list[str], settings: CrawlSettings, reading: Reading, progress: Progress
) -> int:
    """Extract pages again from their stored bodies. An interruption keeps what is done."""
    from crawler.extract.workers import Workers

    changed = 0
    with closing(Workers(settings.workers, reading)) as workers:
        for done in range(0, len(urls), REREAD_AT_ONCE):
            progress(Step("Extracting again", done, len(urls) - done))
            with store.transaction(write=True) as txn:
                crawldb = CrawlDb(store, txn)
                bodies = [
                    Download.unpack(url, unsqueeze(crawldb.get("bodies", url.encode())))
                    for url in urls[done : done + REREAD_AT_ONCE]
                ]
                for future in [workers.submit([body]) for body in bodies]:
                    (page,) = future.result()
                    if (
                        isinstance(page, Page)
                        and page.document
                        and (fetched := crawldb.fetch_record(page.fetched.url))
                    ):
                        changed += crawldb.put_document(fetched.url, page.document)
                        fetched.selectors = page.fetched.selectors
                        crawldb.put_fetch_record(fetched)
    return changed


def left_by_choice(store: PageStore, ids: Iterable[str]) -> list[bool]:
    """For each id, whether the operator took it out, as opposed to its site."""
    with store.transaction() as txn:
        return [txn.get(key(id.encode()), db=store.tables["left"]) is not None for id in ids]


def _document_ids(crawldb: CrawlDb) -> Iterable[str]:
    cursor = crawldb.txn.cursor(crawldb.db["documents"])
    for place in cursor.iternext(values=False):
        whole = len(place) < MAX_KEY_LENGTH
        yield (place if whole else unpack_document(cursor.value()).id).decode()


def _take_out(crawldb: CrawlDb, id: str, imported_too: bool = True) -> bool:
    if had_document := crawldb.discard(id) or (imported_too and crawldb.put_document(id, None)):
        crawldb.put("left", id.encode(), b"")
    return had_document
