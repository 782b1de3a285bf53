"""The guard on addresses: what a public site leads to is never fetched from a private one.

It stands where sockets are opened and handed out, so no DNS answer, however it changes, and no
connection that another request left open gets past it.
"""

import asyncio
import socket
from contextvars import ContextVar
from typing import Any

from aiohttp import AddrInfoType, TCPConnector
from aiohttp.connector import Connection

from crawler import urls
from crawler.downloader.resolver import SystemResolver
from crawler.exchange import Exchange

PROXY_CHECK_SECONDS = 60  # how long the addresses of a name that goes to a proxy are remembered

# The request that this task is making, and whether it goes to a proxy.
_current: ContextVar[tuple[Exchange, bool]] = ContextVar("current")


class PrivateAddress(OSError):
    """All have the same text, so that aiohttp passes one on when a name has several."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self.address = address


class GuardedConnector(TCPConnector):
    def __init__(self, resolver: SystemResolver, **options: Any) -> None:
        super().__init__(resolver=resolver, socket_factory=_open_socket, **options)
        self._system_resolver = resolver
        self._proxied: dict[str, asyncio.Task[list[str]]] = {}

    async def begin(self, exchange: Exchange, proxied: bool) -> None:
        """Call before each request, in its task."""
        _current.set((exchange, proxied))
        exchange.private = exchange.maybe_private = False
        if proxied:  # it may pick any of the name's addresses, or know a name that we do not
            addresses = await self._addresses(urls.hostname(exchange.url))
            private = [address for address in addresses if not urls.is_public(address)]
            if private and not exchange.trusted:
                raise PrivateAddress(private[0])
            exchange.private = bool(private) and private == addresses
            exchange.maybe_private = bool(private) or not addresses

    async def connect(self, *arguments: Any, **named: Any) -> Connection:
        exchange, proxied = _current.get()
        connection = await super().connect(*arguments, **named)
        if not proxied:
            peer = connection.transport and connection.transport.get_extra_info("peername")
            if not peer:
                connection.close()
                raise ConnectionResetError
            exchange.private = not urls.is_public(peer[0])
            if exchange.private and not exchange.trusted:
                connection.release()
                raise PrivateAddress(peer[0])
        if exchange.end_turn:
            # Not at once: a pause between here and the write would shorten the next gap.
            asyncio.get_running_loop().call_soon(exchange.end_turn)
        return connection

    async def _addresses(self, host: str) -> list[str]:
        async def look_up() -> list[str]:
            try:
                return [answer["host"] for answer in await self._system_resolver.resolve(host)]
            except OSError:
                return []

        if host not in self._proxied:
            self._proxied[host] = asyncio.create_task(look_up())
            asyncio.get_running_loop().call_later(PROXY_CHECK_SECONDS, self._proxied.pop, host)
        return await asyncio.shield(self._proxied[host])


def _open_socket(info: AddrInfoType) -> socket.socket:
    """A proxy's own address is the operator's choice."""
    family, kind, protocol, _, (address, *_) = info
    exchange, proxied = _current.get()
    if not (exchange.trusted or proxied or urls.is_public(str(address))):
        raise PrivateAddress(str(address))
    return socket.socket(family, kind, protocol)
