"""What the operator's choices do to pages that are already stored. Nothing here fetches."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from crawler.scope import Scope
from crawler.seeds import choose
from crawler.settings import CrawlSettings, SeedOptions
from crawler.urls import origin
from store.crawls import LAP, Ledger, Outcome, unpack_copy, unpack_doubt, unpack_visit
from store.documents import Document
from store.pages import LONGEST_KEY, PageStore, key, unsqueeze
from store.progress import Progress


class Forgotten(NamedTuple):
    pages: int
    seeds: int


def forget(store: PageStore, covers: Callable[[str], bool], dry_run: bool = False) -> Forgotten:
    """Take out every document, record, queued URL and seed whose id or URL is covered."""
    with store.transaction(write=not dry_run) as txn:
        ledger = Ledger(store, txn)
        ids = [id for id in _document_ids(ledger) if covers(id)]
        seeds = ledger.seeds()
        dropped = [seed for seed in seeds if covers(seed.url)]
        if dry_run:
            return Forgotten(len(ids), len(dropped))
        for id in ids:
            _take_out(ledger, id)
        for copy in ledger.copies():
            if covers(copy.url):
                ledger.discard(copy.url)
        for _, value in ledger.rows("redirects"):
            if covers(url := value.partition(b"\n")[0].decode()):
                ledger.put_redirect(url, "")
        for place, value in ledger.rows("doubts"):
            if covers(unpack_doubt(value).copy.url):
                txn.delete(place, db=ledger.db["doubts"])
        laps = {seed.lap: seed for seed in seeds}
        for table in ("urls", "frontier"):
            for place, value in ledger.rows(table):
                if covers(unpack_visit(value).url):
                    txn.delete(place, db=ledger.db[table])
                    if table == "frontier" and (seed := laps.get(LAP.unpack_from(place)[0])):
                        seed.queued -= 1
        for seed in seeds:
            ledger.put_seed(seed)
        for seed in dropped:
            ledger.drop_seed(seed)
    return Forgotten(len(ids), len(dropped))


def prepare_build(store: PageStore, settings: CrawlSettings, progress: Progress) -> int:
    """Bring stored pages into line with the settings. Returns how many changed or left."""
    with store.transaction(write=True) as txn:
        ledger = Ledger(store, txn)
        if not any(seed.rules.include or seed.rules.exclude for seed in ledger.seeds()) and not (
            settings.include or settings.exclude
        ):
            return 0
        scopes = [Scope(seed) for seed in choose(ledger.seeds(), (), settings, SeedOptions())]
        urls = [visit.url for _, v in ledger.rows("urls") if (visit := unpack_visit(v)).depth]
        out = [url for url in urls if all(scope.refusal(url, 1) for scope in scopes)]
        return sum(_take_out(ledger, url) for url in out)


def left_by_choice(store: PageStore, ids: Iterable[str]) -> list[bool]:
    """For each id, whether the operator took it out, as opposed to its site."""
    with store.transaction() as txn:
        return [txn.get(key(id.encode()), db=store.tables["left"]) is not None for id in ids]


def restricted_origins(store: PageStore) -> dict[str, str]:
    """The origins of stored pages that are not public: "login" or "private address" for each."""
    found: dict[str, str] = {}
    with store.transaction() as txn:
        for copy in map(unpack_copy, txn.cursor(store.tables["copies"]).iternext(keys=False)):
            if copy.outcome is Outcome.STORED and copy.login:
                found[origin(copy.url)] = "login"
            elif copy.outcome is Outcome.STORED and copy.private:
                found.setdefault(origin(copy.url), "private address")
    return found


def _document_ids(ledger: Ledger) -> Iterable[str]:
    cursor = ledger.txn.cursor(ledger.db["documents"])
    for place in cursor.iternext(values=False):
        whole = len(place) < LONGEST_KEY
        yield (place if whole else Document.unpack(unsqueeze(cursor.value())).id).decode()


def _take_out(ledger: Ledger, id: str) -> bool:
    if had_document := ledger.discard(id):
        ledger.put("left", id.encode(), b"")
    return had_document
