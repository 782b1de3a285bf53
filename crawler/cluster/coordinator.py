"""The coordinator's side: each lane sends a host's URLs to the cluster, one lease after another."""

import asyncio
from collections import defaultdict

from crawler.cluster.worker import Terms, work_off
from crawler.dispatch import Dispatcher
from crawler.fetching.hosts import Host, Hosts
from crawler.keeping.frontier import Queue, Ticket
from crawler.keeping.keeper import Keeper
from crawler.records import Order
from store.cluster import Cluster

LEASE_URLS = 128


class ClusterDispatcher(Dispatcher):
    def __init__(self, keeper: Keeper, hosts: Hosts, cluster: Cluster, terms: Terms) -> None:
        super().__init__(keeper, hosts)
        self._cluster, self._terms = cluster, terms
        self._leased: defaultdict[Host, asyncio.Lock] = defaultdict(asyncio.Lock)

    def _wants_lane(self, host: Host, queue: Queue) -> bool:
        return not self._lanes[queue]

    async def _lane(self, host: Host, first: Ticket) -> None:
        queue, tickets = first.queue, [first]
        while tickets and not queue.halted:
            async with self._leased[host]:  # several seeds may have a queue for it
                tickets = await self._lease(host, tickets)
            while len(tickets) < LEASE_URLS and (ticket := self._frontier.take(queue)):
                tickets.append(ticket)
            self._advance()
            await asyncio.sleep(0)  # with nothing to fetch, the loop has had no other turn
        for ticket in tickets:
            self._frontier.give_back(ticket)
        self._lanes[queue] -= 1

    async def _lease(self, host: Host, tickets: list[Ticket]) -> list[Ticket]:
        """Settle as many as one task gets through, and return the rest."""
        wanted, orders = [], []
        for ticket in tickets:
            if isinstance(order := self._keeper.order(ticket), Order):
                wanted.append(ticket)
                orders.append(order)
            else:
                self._conclude(host, ticket, order)
        if not orders:
            return []
        task = self._cluster.submit(work_off, self._terms, host.standing(), orders)
        standing, results = await asyncio.wrap_future(task)
        host.resume(standing)
        for ticket, result in zip(wanted, results, strict=False):
            self._conclude(host, ticket, result)
        return wanted[len(results) :]
