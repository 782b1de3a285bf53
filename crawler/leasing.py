"""A crawl on a cluster, as the coordinator sees it. A host is leased to one task at a time, with a
batch of its URLs, so its pace is kept in one place. `lease` is the worker's side."""

import asyncio
from collections import defaultdict

from crawler.fetching.hosts import Host, Hosts
from crawler.fetching.render import Renderer
from crawler.keeping.frontier import Ticket
from crawler.keeping.keeper import Keeper
from crawler.lease import Terms, work_off
from crawler.records import Order
from crawler.run import Run
from store.cluster import Cluster

LEASE_URLS = 128


class ClusterRun(Run):
    def __init__(
        self, keeper: Keeper, hosts: Hosts, renderer: Renderer, cluster: Cluster, terms: Terms
    ) -> None:
        super().__init__(keeper, hosts, renderer, workers=None)
        self._cluster, self._terms = cluster, terms
        self._leased: defaultdict[Host, asyncio.Lock] = defaultdict(asyncio.Lock)

    def _most_lanes(self, host: Host) -> int:
        return 1

    async def _lane(self, host: Host, first: Ticket) -> None:
        queue, tickets = first.queue, [first]
        while tickets and not queue.halted:
            async with self._leased[host]:  # several seeds may have a queue for it
                tickets = await self._lease(host, tickets)
            while len(tickets) < LEASE_URLS and (ticket := self._frontier.take(queue)):
                tickets.append(ticket)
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
