"""Writes a generation again without its banned pages, whose words are all over its arrays."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from indexer.corpus import Source
from indexer.settings import IndexSettings
from orbcore.store.crawldb import CrawlDb
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation, GenerationWriter
from orbcore.store.pages import PageStore, squeeze
from orbseek.api.build import assemble
from orbseek.config import Config
from ranker.graph import built_with
from searcher.readers.pages import Pages


def reindex(generation: Generation, pages: Pages, folder: DataFolder, path: Path) -> None:
    """Write it to `path`, less `pages.removed`. The links come from the page store of `folder`."""
    kept, manifest = np.flatnonzero(~pages.removed).tolist(), generation.manifest

    def documents(store: PageStore) -> Iterator[bytes]:
        with store.transaction() as txn:
            crawldb = CrawlDb(store, txn)
            for document in map(pages.document, kept):
                stored = crawldb.document(document.id.decode())
                # A generation has no links. A page that has changed since does without them.
                if stored and stored.text == document.text:
                    document = stored._replace(
                        title=document.title, declarations=document.declarations
                    )
                yield squeeze(document.pack())

    settings: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in manifest["settings"].items()
    }
    config = Config(folder, index=IndexSettings(**settings), rank=built_with(generation))
    path.mkdir(parents=True)
    writer = GenerationWriter(path)
    assemble(config, writer, lambda store: Source(len(kept), documents(store), store.redirects()))
    writer.facts |= {name: manifest[name] for name in ("built", "search", "recipe", "restricted")}
    writer.facts["semantic"] = manifest.get("semantic", False)
    writer.seal()
