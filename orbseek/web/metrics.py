"""Prometheus metrics, summed over all workers.

The counts are in one temporary file that has no name, so that nothing can delete it. Each worker
locks a row of the file and counts into that. The lock ends with the worker, and its replacement
goes on in the same row.
"""

import fcntl
import mmap
import os
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence, Sized
from datetime import datetime
from multiprocessing.reduction import DupFd
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from orbcore.store.generations import Generation

MEDIA_TYPE = CONTENT_TYPE_LATEST
BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0)  # seconds
STATUSES = 600


class CountsFile(NamedTuple):
    """The file's descriptor, which a worker inherits as it is spawned."""

    descriptor: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _inherited, (DupFd(self.descriptor),)


def _inherited(duplicate: Any) -> CountsFile:
    return CountsFile(duplicate.detach())


class Metrics:
    def __init__(self, file: CountsFile, paths: Sequence[str]) -> None:
        self._descriptor, self._paths = file.descriptor, [*paths, "other"]
        self._path_numbers = {path: number for number, path in enumerate(paths)}
        self._row_type = np.dtype(
            [
                ("requests", "i8", (len(self._paths), STATUSES)),
                ("buckets", "i8", (len(self._paths), len(BUCKETS) + 1)),
                ("seconds", "f8", len(self._paths)),
                ("searches", "i8", 2),  # without hits, and with
                ("padding", "i8"),  # writing it grows the file, and overwrites no count
            ]
        )
        row = self._claim_row()
        self._requests, self._buckets = row["requests"], row["buckets"]
        self._seconds, self._searches = row["seconds"], row["searches"]
        self._searches_lock = Lock()  # searches are counted in threads too

    def count_request(self, path: str, status: int, seconds: float) -> None:
        number = self._path_numbers.get(path, -1)
        self._requests[number, status] += 1
        self._buckets[number, bisect_left(BUCKETS, seconds)] += 1
        self._seconds[number] += seconds

    def count_search(self, hits: Sized) -> None:
        with self._searches_lock:
            self._searches[1 if hits else 0] += 1

    def report(self, live: dict[str, Generation]) -> bytes:
        return generate_latest(_Families([*self._counters(), *_gauges(live)]))

    def _claim_row(self) -> Any:
        size, start = self._row_type.itemsize, 0
        while True:
            try:
                fcntl.lockf(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, size, start)
                break
            except BlockingIOError, PermissionError:
                start += size
        os.pwrite(self._descriptor, b"\0", start + size - 1)
        return np.frombuffer(mmap.mmap(self._descriptor, start + size), self._row_type, 1, start)[0]

    def _counters(self) -> list[Metric]:
        data = os.pread(self._descriptor, os.fstat(self._descriptor).st_size, 0)
        rows = np.frombuffer(data, self._row_type)

        requests = CounterMetricFamily(
            "orbseek_requests", "Requests answered.", labels=["path", "status"]
        )
        by_status = rows["requests"].sum(axis=0)
        for number, status in np.argwhere(by_status):
            requests.add_metric([self._paths[number], str(status)], by_status[number, status])

        seconds = HistogramMetricFamily(
            "orbseek_request_seconds", "The time that responses took.", labels=["path"]
        )
        for number, totals in enumerate(rows["buckets"].sum(axis=0).cumsum(axis=1).tolist()):
            if totals[-1]:
                buckets = list(zip([*map(str, BUCKETS), "+Inf"], totals, strict=True))
                seconds.add_metric([self._paths[number]], buckets, rows["seconds"][:, number].sum())

        searches = CounterMetricFamily(
            "orbseek_searches", "Searches, by whether they had hits.", labels=["found"]
        )
        for found, total in zip(("false", "true"), rows["searches"].sum(axis=0), strict=True):
            searches.add_metric([found], total)
        return [requests, seconds, searches]


def _gauges(live: dict[str, Generation]) -> Iterator[Metric]:
    labels = ["index"] if len(live) > 1 else []

    def gauge(name: str, meaning: str, measure: Callable[[Generation], float]) -> Metric:
        family = GaugeMetricFamily(f"orbseek_index_{name}", meaning, labels=labels)
        for index, generation in live.items():
            family.add_metric([index] if labels else [], measure(generation))
        return family

    yield GaugeMetricFamily("orbseek_index_up", "Whether the index can be searched.", bool(live))
    yield gauge("documents", "Pages in the live index.", lambda one: one.documents)
    yield gauge("generation", "The number of the live index; 0 if partial.", lambda one: one.number)
    yield gauge(
        "built_timestamp_seconds",
        "When the live index was built; 0 if partial.",
        lambda one: (
            0 if one.is_interim else datetime.fromisoformat(one.manifest["built"]).timestamp()
        ),
    )


class _Families(Collector):
    def __init__(self, families: list[Metric]) -> None:
        self._families = families

    def collect(self) -> list[Metric]:
        return self._families
