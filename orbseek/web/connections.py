"""Limits on idle and slow clients. uvicorn times out only the pause between two requests."""

import asyncio
import resource
from math import inf
from typing import ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# In seconds. A connection is closed after its first response past MAX_AGE, or after KEEP_ALIVE
# without a request. So only a stalled client or a long download is still there at TIMEOUT.
MAX_AGE, KEEP_ALIVE, TIMEOUT = 2, 3, 10
MAX_REQUEST_BYTES = 1 << 20
RESERVED_FILES = 128  # for the index's arrays, of two generations at a time, and the page store


class LimitedProtocol(HttpToolsProtocol):
    _open: ClassVar[dict[LimitedProtocol, None]] = {}  # this worker's connections, oldest first

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._received = 0
        self._timer = self.loop.call_later(TIMEOUT, self._time_out, inf)
        self._open[self] = None
        if len(self._open) > _max_connections():  # or new clients would wait for the timeout
            oldest = next(iter(self._open))
            del self._open[oldest]
            oldest.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._open.pop(self, None)
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._received += len(data)
        if self._received > MAX_REQUEST_BYTES:
            self.transport.abort()
        else:
            super().data_received(data)

    def on_response_complete(self) -> None:
        self._received = 0
        super().on_response_complete()

    def _time_out(self, unsent_before: float) -> None:
        """Close the connection, unless it waits for the server or its download is advancing."""
        unsent = self.transport.get_write_buffer_size()
        if 0 < unsent < unsent_before:
            self._timer = self.loop.call_later(TIMEOUT, self._time_out, unsent)
        elif (
            not unsent and self.cycle and not (self.cycle.response_complete or self.cycle.more_body)
        ):
            self._timer = self.loop.call_later(TIMEOUT, self._time_out, inf)
        else:
            self.transport.abort()


def _max_connections() -> float:
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return inf if files == resource.RLIM_INFINITY else max(files - RESERVED_FILES, files // 4)
