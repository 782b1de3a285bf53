"""What people search for, and what they fail to find."""

from collections import Counter
from dataclasses import dataclass

from orbcore.errors import SettingsError
from orbseek.config import Location, load
from orbseek.ops.query_log import QueryLog


@dataclass(frozen=True)
class LoggedQuery:
    query: str
    searches: int
    hits: int  # when it was last searched for


@dataclass(frozen=True)
class QueriesReport:
    searches: int
    searches_without_hits: int
    commonest: list[LoggedQuery]
    without_hits: list[LoggedQuery]  # commonest first; one leaves when it is next found


def queries(data: Location = None, *, config: Location = None, k: int = 20) -> QueriesReport:
    """The k commonest of the queries that `serve` has logged, and the k commonest with no hits.
    Queries that differ only in case count as one."""
    if k < 1:
        raise SettingsError(f"The number of queries must be at least 1, not {k}.")
    folder = load(data, config).folder
    if not folder.live.exists():  # a server needs no page store
        folder.require()
    log = QueryLog(folder)
    log.expire()
    counts: Counter[str] = Counter()
    latest, failed = {}, 0
    for entry in log.entries():
        counts[key := entry.query.casefold()] += 1
        latest[key] = entry
        failed += not entry.hits
    ranked = [
        LoggedQuery(latest[key].query, n, latest[key].hits) for key, n in counts.most_common()
    ]
    without_hits = [one for one in ranked if not one.hits]
    return QueriesReport(counts.total(), failed, ranked[:k], without_hits[:k])
