"""Which stored pages are not public."""

from crawler.urls import origin
from orbcore.store.crawldb import Outcome, unpack_fetch_record
from orbcore.store.pages import PageStore


def restricted_origins(store: PageStore) -> dict[str, str]:
    """The origins of stored pages that are not public: "login" or "private address" for each."""
    found: dict[str, str] = {}
    with store.transaction() as txn:
        for copy in map(
            unpack_fetch_record, txn.cursor(store.tables["copies"]).iternext(keys=False)
        ):
            if copy.outcome is Outcome.STORED and copy.login:
                found[origin(copy.url)] = "login"
            elif copy.outcome is Outcome.STORED and copy.private:
                found.setdefault(origin(copy.url), "private address")
    return found
