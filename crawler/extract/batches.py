"""Gathers downloads into batches for the workers, as a trip for each page would cost too much."""

import asyncio
from functools import partial

from crawler.extract.workers import Workers
from crawler.records import Download, FetchFailure, Page

# A batch is big enough to make its trip cheap, or as much as arrives in a moment.
BATCH_BYTES = 1 << 20
BATCH_SECONDS = 0.03
PAGE_BYTES = 8192  # what a page is taken to weigh beyond its body, so that tiny ones count
BATCHES_AHEAD = 3  # for each worker

type Extracted = asyncio.Future[Page | FetchFailure | None]


class Extractor:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._room = (BATCHES_AHEAD * workers.count + 2) * BATCH_BYTES
        self._batch: dict[Extracted, Download] = {}  # the one that is filling
        self._size = 0
        self._timer: asyncio.TimerHandle | None = None
        self._pending: set[Extracted] = set()

    @property
    def is_full(self) -> bool:
        """Whether fetching should pause."""
        return self._room <= 0

    def read(self, download: Download) -> Extracted:
        loop, size = asyncio.get_running_loop(), len(download.body) + PAGE_BYTES
        future: Extracted = loop.create_future()
        self._batch[future] = download
        self._pending.add(future)
        self._size, self._room = self._size + size, self._room - size
        self._timer = self._timer or loop.call_later(BATCH_SECONDS, self.flush)
        if self._size >= BATCH_BYTES:
            self.flush()
        return future

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            work = asyncio.wrap_future(self._workers.submit(list(self._batch.values())))
            work.add_done_callback(partial(self._deliver, list(self._batch), self._size))
            self._batch, self._size, self._timer = {}, 0, None

    def abandon(self) -> None:
        """Whatever is still unread gives None."""
        self.flush()
        for future in self._pending:
            if not future.done():
                future.set_result(None)

    def _deliver(
        self, batch: list[Extracted], size: int, work: asyncio.Future[list[Page | FetchFailure]]
    ) -> None:
        self._room += size
        self._pending.difference_update(batch)
        error = None if work.cancelled() else work.exception()
        for number, future in enumerate(batch):
            if future.done():
                continue
            if error:
                future.set_exception(error)
            else:
                future.set_result(None if work.cancelled() else work.result()[number])
