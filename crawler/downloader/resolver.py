"""Looks names up as every other program on the machine does, so that `.local` names and a VPN's
work. The event loop's own look-ups would run only a few at a time."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

from aiohttp.abc import AbstractResolver, ResolveResult

THREADS = 64


class SystemResolver(AbstractResolver):
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(THREADS, "resolver")

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        # As bytes, or Python would refuse some names before the resolver sees them.
        look_up = self._threads.submit(
            socket.getaddrinfo, host.encode(), port, family, socket.SOCK_STREAM
        )
        return [
            ResolveResult(
                hostname=host, host=str(address[0]), port=port,
                family=found, proto=protocol, flags=socket.AI_NUMERICHOST,
            )
            for found, _, protocol, _, address in await asyncio.wrap_future(look_up)
        ]  # fmt: skip

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
