"""The guard on addresses: what a public site leads to is never fetched from a private one.

It stands where names are resolved and sockets are handed out, so no DNS answer, however it
changes, and no connection that another request left open gets past it.
"""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from aiohttp.abc import ResolveResult
from aiohttp.connector import Connection
from scrapy.core.downloader.handlers._aiohttp import _TCPConnector

from crawler import urls


class PrivateAddress(Exception):
    """Its argument is the address."""


@dataclass(slots=True)
class Exchange:
    """One request, as the connector sees it."""

    trusted: bool
    connected: Callable[[], None]  # called as the request is about to be written
    proxied: bool = False
    private: bool = False  # where the answer comes from
    maybe_private: bool = False  # only the proxy knows


exchange: ContextVar[Exchange] = ContextVar("exchange")


class GuardedConnector(_TCPConnector):
    async def connect(self, req: Any, traces: Any, timeout: Any) -> Connection:
        current = exchange.get()
        if req.proxy:
            await self._check_for_proxy(req.url.raw_host, req.port, current)
        connection = await super().connect(req, traces, timeout)
        peer = connection.transport and connection.transport.get_extra_info("peername")
        if peer and not req.proxy:
            current.private = not urls.is_public(peer[0])
            if current.private and not current.trusted:
                connection.release()
                raise PrivateAddress(peer[0])
        current.connected()
        return connection

    async def _resolve_host(self, host: str, port: int, traces: Any = None) -> list[ResolveResult]:
        answers = await super()._resolve_host(host, port, traces)
        current = exchange.get()
        if current.trusted or current.proxied:  # a proxy's own address is the operator's choice
            return answers
        public = [answer for answer in answers if urls.is_public(answer["host"])]
        if not public:
            raise PrivateAddress(answers[0]["host"])
        return public

    async def _check_for_proxy(self, host: str, port: int, current: Exchange) -> None:
        """The proxy may pick any of the name's addresses, or know a name that we do not."""
        current.proxied = current.maybe_private = True
        with suppress(OSError):
            addresses = [answer["host"] for answer in await super()._resolve_host(host, port)]
            private = [address for address in addresses if not urls.is_public(address)]
            if private and not current.trusted:
                raise PrivateAddress(private[0])
            current.private, current.maybe_private = private == addresses, bool(private)
