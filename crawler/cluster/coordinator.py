"""The coordinator's side: each lane sends a host's URLs to the cluster, one lease after another."""

import asyncio
from collections import defaultdict

from crawler.cluster.worker import Terms, work_off
from crawler.dispatch import Dispatcher
from crawler.fetching.hosts import Host, Hosts
from crawler.frontier.queues import FrontierEntry, Queue
from crawler.frontier.state import CrawlState
from crawler.records import FetchRequest
from orbcore.cluster import Cluster

LEASE_URLS = 128


class ClusterDispatcher(Dispatcher):
    def __init__(
        self, crawl_state: CrawlState, hosts: Hosts, cluster: Cluster, terms: Terms
    ) -> None:
        super().__init__(crawl_state, hosts)
        self._cluster, self._terms = cluster, terms
        self._leased: defaultdict[Host, asyncio.Lock] = defaultdict(asyncio.Lock)

    def _wants_slot(self, host: Host, queue: Queue) -> bool:
        return not self._slots[queue]

    async def _slot(self, host: Host, first: FrontierEntry) -> None:
        queue, entries = first.queue, [first]
        while entries and not queue.halted:
            async with self._leased[host]:  # several seeds may have a queue for it
                entries = await self._lease(host, entries)
            while len(entries) < LEASE_URLS and (entry := self._frontier.take(queue)):
                entries.append(entry)
            self._advance()
            await asyncio.sleep(0)  # with nothing to fetch, the loop has had no other turn
        for entry in entries:
            self._frontier.give_back(entry)
        self._slots[queue] -= 1

    async def _lease(self, host: Host, entries: list[FrontierEntry]) -> list[FrontierEntry]:
        """Settle as many as one task gets through, and return the rest."""
        wanted, requests = [], []
        for entry in entries:
            if isinstance(request := self._crawl_state.request_for(entry), FetchRequest):
                wanted.append(entry)
                requests.append(request)
            else:
                self._conclude(host, entry, request)
        if not requests:
            return []
        task = self._cluster.submit(work_off, self._terms, host.host_state(), requests)
        host_state, results = await asyncio.wrap_future(task)
        host.resume(host_state)
        for entry, result in zip(wanted, results, strict=False):
            self._conclude(host, entry, result)
        return wanted[len(results) :]
