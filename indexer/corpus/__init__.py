"""The first half of a build: what can only be known by looking at all pages together."""

from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

import numpy as np

from indexer.corpus.articles import flag_asides
from indexer.corpus.blocks import Blocks, blocks_of
from indexer.corpus.contents import flag_contents
from indexer.corpus.excerpts import flag_excerpts, passages_of
from indexer.corpus.links import Anchors, Directory, Graph, links_of, targets_of
from indexer.corpus.sites import Sites, sites_of
from indexer.corpus.templates import Templates, votes, without_repeats, without_template
from indexer.corpus.titles import own_titles, retitled
from indexer.executor import ShardExecutor
from indexer.shard import Shard, batches, shard_of
from indexer.strings.spans import Spans
from orbcore.progress import Step
from orbcore.store.layout import Array, offsets


class Source(NamedTuple):
    """What an index is built from."""

    pages: int
    documents: Iterable[bytes]  # as the page store holds them, in its order
    redirects: Iterable[tuple[bytes, bytes]]


class Corpus(NamedTuple):
    shards: list[Shard]
    sites: Sites
    blocks: list[Blocks]  # of each shard, with the template flagged
    anchors: list[Anchors]  # of the links from each shard
    graph: Graph
    directory: Directory
    as_stored: list[Shard]  # `shards`, before any title gave way to a heading

    @property
    def pages(self) -> int:
        return len(self.sites.numbers)

    def find(self, id: str) -> int | None:
        """The page that an id names or redirects to, in a collection that has links."""
        page = int(self.directory.find(Spans.of([id.encode(errors="ignore")]))[0])
        return page if page >= 0 else None


def analyze_corpus(source: Source, executor: ShardExecutor) -> Corpus:
    keep, settings, total = executor.spool.keep, executor.settings, source.pages
    read, done, web = [], 0, 0
    for shard in executor.map(shard_of, batches(source.documents, settings.shard_bytes)):
        first, done, web = done, done + shard.pages, web + len(shard.web_pages())
        executor.spool.expect(total, total * web // done)
        read.append(keep(shard._replace(first=first)))
        executor.progress(Step("Reading", done, total - done))

    sites, as_stored = sites_of(read), list(read)
    site_numbers = [sites.numbers[shard.span] for shard in read]
    blocks = list(map(keep, executor.map(blocks_of, read, site_numbers)))
    if settings.learn_templates:
        titles = own_titles(read, blocks, sites)
        for number in (number for number, changed in enumerate(titles) if changed):
            read[number] = keep(retitled(read[number], titles[number]))
            blocks[number] = keep(blocks_of(read[number], site_numbers[number]))
        sites = without_repeats(sites_of(read) if any(titles) else sites, read, blocks)
        blocks = _flag_templates(read, blocks, sites, executor)

    directory = Directory(read, source.redirects)
    targets = list(map(keep, executor.map(targets_of, read, repeat(directory, len(read)))))
    if settings.learn_templates:
        passages = map(keep, executor.map(passages_of, read, blocks, targets))
        blocks = flag_excerpts(blocks, list(passages), executor)
    weight = repeat(settings.template_link_weight, len(read))
    links = list(map(keep, executor.map(links_of, read, blocks, targets, weight)))
    graph = Graph(
        offsets(np.concatenate([found.counts for found in links])),
        np.concatenate([found.targets for found in links]),
        np.concatenate([found.weights for found in links]),
    )
    anchors = [found.anchors for found in links]
    return Corpus(read, sites, blocks, anchors, graph, directory, as_stored)


def _flag_templates(
    shards: list[Shard], blocks: list[Blocks], sites: Sites, executor: ShardExecutor
) -> list[Blocks]:
    def by_shard(column: Array) -> list[Array]:
        return [column[shard.span] for shard in shards]

    cast = executor.map(votes, blocks, by_shard(sites.distinct))
    templates = Templates(list(map(executor.spool.keep, cast)), sites)
    flagged = list(
        executor.map(templates.flag, blocks, by_shard(sites.numbers), by_shard(sites.namesakes))
    )
    blocks = list(executor.map(flag_contents, shards, [own for own, _ in flagged]))
    alone = without_template(sites, np.concatenate([common for _, common in flagged]))
    return list(executor.map(flag_asides, shards, blocks, by_shard(alone)))
