"""Prometheus metrics. Workers count into files in the folder that `server` names in their
environment, so any of them can report for all."""

from collections.abc import Sized
from contextlib import suppress
from datetime import datetime

from prometheus_client import CONTENT_TYPE_LATEST, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from orbcore.errors import DataError
from orbseek.api.index import Index

MEDIA_TYPE = CONTENT_TYPE_LATEST

_REQUESTS = Counter("orbseek_requests", "Requests answered.", ["path", "status"])
_SECONDS = Histogram(
    "orbseek_request_seconds",
    "The time that answers took.",
    ["path"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
_SEARCHES = Counter("orbseek_searches", "Searches, by whether they had hits.", ["found"])


def count_request(path: str, status: int, seconds: float) -> None:
    _REQUESTS.labels(path, status).inc()
    _SECONDS.labels(path).observe(seconds)


def count_search(hits: Sized) -> None:
    _SEARCHES.labels("true" if hits else "false").inc()


def report(index: Index) -> bytes:
    return generate_latest(_Everything(index))


class _Everything(Collector):
    def __init__(self, index: Index) -> None:
        self._index = index

    def collect(self) -> list[Metric]:
        gauges = {"up": ("Whether the index can be searched.", 0.0)}
        with suppress(DataError):
            live = self._index.snapshot().generation
            built = datetime.fromisoformat(live.manifest["built"]).timestamp()
            gauges = {
                "up": (gauges["up"][0], 1),
                "documents": ("Pages in the live index.", live.documents),
                "generation": ("The number of the live index.", int(live.name)),
                "built_timestamp_seconds": ("When the live index was built.", built),
            }
        return [
            *MultiProcessCollector(None).collect(),  # type: ignore[no-untyped-call]
            *(GaugeMetricFamily(f"orbseek_index_{name}", *gauge) for name, gauge in gauges.items()),
        ]
