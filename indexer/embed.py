"""Embeds pages by section, for semantic search.

Vectors are kept in an LMDB cache, SHA-256 of the model and the text -> 32-bit floats, so that no
text is embedded twice, even by a build that is stopped. Deleting the cache loses only time.
"""

import hashlib
import textwrap
from collections.abc import Iterator
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

import lmdb
import numpy as np

from indexer.analysis.embedding import fingerprint, model
from indexer.corpus import Corpus
from indexer.corpus.blocks import Blocks
from indexer.executor import ShardExecutor
from indexer.shard import Shard
from orbcore.errors import DataError, SettingsError
from orbcore.progress import Step
from orbcore.store.documents import ROLE_BITS, TEMPLATE, Document, Role
from orbcore.store.environment import explain, open_environment
from orbcore.store.generations import GenerationWriter
from orbcore.store.layout import Array, offsets

MAX_LENGTH = 1200  # characters in a section: about what the model reads
MIN_LENGTH = 200  # a shorter section is joined to the next
BATCH_SIZE = 16  # sections in a task


def write_embeddings(
    corpus: Corpus, cache: Path, writer: GenerationWriter, executor: ShardExecutor
) -> None:
    digest, used = model(executor.settings.semantic_model).fingerprint, set()
    writer.facts["model"] = digest
    counts: list[int] = []
    try:
        with open_environment(cache, write=True) as env:
            for shard, blocks in zip(corpus.shards, corpus.blocks, strict=True):
                pages = [list(sections(document)) for document in _documents(shard, blocks)]
                counts += map(len, pages)
                texts = [text for page in pages for text in page]
                keys = [hashlib.sha256((digest + text).encode()).digest() for text in texts]
                for share in _fill(env, dict(zip(keys, texts, strict=True)), digest, executor):
                    done = shard.first + int(share * shard.pages)
                    executor.progress(Step("Embedding", done, corpus.pages - done))
                with env.begin() as txn:
                    writer.append(
                        "vectors",
                        np.frombuffer(b"".join(txn.get(key) or b"" for key in keys), np.float32),
                    )
                used.update(keys)
            _prune(env, used)
    except lmdb.Error as error:
        raise DataError(
            f"{cache} failed: {explain(error, cache)} It is a cache, and can be deleted."
        ) from error
    writer.append("vector_offsets", offsets(np.array(counts)))


def sections(document: Document) -> Iterator[str]:
    """A page in pieces that the model can read, each under the title. There is at least one."""
    title, blocks = document.title.decode(), document.text.decode().split("\n")
    parts = [""]
    for block, role in zip(blocks, document.roles or repeat(Role.BODY), strict=False):
        if not role & TEMPLATE:
            if Role.H1 <= role & ROLE_BITS <= Role.H6 and len(parts[-1]) >= MIN_LENGTH:
                parts.append("")
            parts[-1] += " " + block
    for part in parts:
        even = len(part) // (len(part) // MAX_LENGTH + 1) + MIN_LENGTH // 4
        for piece in textwrap.wrap(part.strip(), even) or [""]:
            yield f"{title} {piece}".strip()


def embed_all(name: str, texts: list[str]) -> list[Array]:
    return list(map(model(name).embed, texts))


def _embed_with(name: str, digest: str, texts: list[str]) -> list[Array]:
    vectors = embed_all(name, texts)
    if fingerprint(name) != digest:
        raise SettingsError(
            f"The files of {name} changed during the build, or a worker's copy differs from "
            "this one. Make them the same, and build again."
        )
    return vectors


def _documents(shard: Shard, blocks: Blocks) -> Iterator[Document]:
    edges = offsets(shard.column("roles").lengths)
    for page, packed in enumerate(shard.without_links().tolist()):
        roles = blocks.roles[edges[page] : edges[page + 1]].tobytes()
        yield Document.unpack(packed)._replace(roles=roles)


def _fill(
    env: Any, texts: dict[bytes, str], digest: str, executor: ShardExecutor
) -> Iterator[float]:
    """Embed the texts that the cache lacks, and yield the share that is done."""
    with env.begin() as txn:
        missing = [key for key in texts if txn.get(key) is None]
    batches = [missing[at : at + BATCH_SIZE] for at in range(0, len(missing), BATCH_SIZE)]
    name = executor.settings.semantic_model
    wanted = ([texts[key] for key in keys] for keys in batches)
    embedded = executor.anywhere.map(partial(_embed_with, name, digest), wanted)
    for done, (keys, vectors) in enumerate(zip(batches, embedded, strict=True), 1):
        with env.begin(write=True) as txn:
            txn.cursor().putmulti(zip(keys, (vector.tobytes() for vector in vectors), strict=True))
        yield done / len(batches)


def _prune(env: Any, used: set[bytes]) -> None:
    """Drop the vectors of text that is gone, once they are most of the cache."""
    if env.stat()["entries"] > 2 * len(used):
        with env.begin(write=True) as txn:
            for key in set(txn.cursor().iternext(values=False)) - used:
                txn.delete(key)
