"""Embeds each page's title and opening; and as far as a budget goes, its longest sections too.

Vectors are kept in an LMDB cache, SHA-256 of the model and the text -> a byte for each dimension,
so that no text is embedded twice, even by a build that is stopped. Deleting it loses only time.
"""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

import lmdb
import numpy as np

from indexer.analysis.embedding import MAX_TOKENS, Piece, cosines, fingerprint, model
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
from orbcore.store.sections import sections_of
from orbcore.text import is_prose

VECTORS = 12_000  # pages share these, but each gets one: about a minute's work
MAX_PER_PAGE, MAX_PER_PLAIN_TEXT = 200, 8
PIECE_BYTES = 400  # a little more than the model is given
BRIEF_TOKENS = 32  # a title and a few words
TASK_SIZE = 64  # pieces
# Made-up words. A page is related to a query only if it is nearer than nearly all of these get.
PROBES, PROBE_LETTERS = 48, "bcdfghjklmnpqrstvwxzaeiou"


def write_embeddings(
    corpus: Corpus, cache: Path, writer: GenerationWriter, executor: ShardExecutor
) -> None:
    embedder, used = model(executor.settings.semantic_model), set()
    digest = writer.facts["model"] = embedder.fingerprint
    inlinks = corpus.graph.inlinks()
    quotas, limits = _quotas(corpus, inlinks), _token_limits(inlinks)
    probes, nearest = embedder.embed_queries(_nonsense()).T, np.full(PROBES, -1.0)
    counts: list[int] = []
    try:
        with open_environment(cache, write=True) as env:
            for shard, blocks in zip(corpus.shards, corpus.blocks, strict=True):
                pages = list(
                    map(pieces, _documents(shard, blocks), quotas[shard.span].tolist(), strict=True)
                )
                counts += map(len, pages)
                limited = zip(pages, limits[shard.span].tolist(), strict=True)
                texts = [Piece(text, most) for page, most in limited for text in page]
                keys = [_key(digest, piece) for piece in texts]
                for share in _fill(env, dict(zip(keys, texts, strict=True)), digest, executor):
                    done = shard.first + int(share * shard.pages)
                    executor.progress(Step("Embedding", done, corpus.pages - done))
                with env.begin() as txn:
                    vectors = np.frombuffer(b"".join(txn.get(key) or b"" for key in keys), np.int8)
                writer.append("vectors", vectors)
                own = cosines(vectors.reshape(len(keys), -1), probes)
                nearest = np.maximum(nearest, own.max(axis=0))
                used.update(keys)
            _prune(env, used)
    except lmdb.Error as error:
        raise DataError(
            f"{cache} failed: {explain(error, cache)} It is a cache, and can be deleted."
        ) from error
    writer.append("vector_offsets", offsets(np.array(counts)))
    writer.facts["chance"] = float(nearest.mean() + 2.5 * nearest.std())


def _key(digest: str, piece: Piece) -> bytes:
    limit = "" if piece.max_tokens == MAX_TOKENS else f"\n{piece.max_tokens}"
    return hashlib.sha256((digest + piece.text + limit).encode()).digest()


def _token_limits(inlinks: Array) -> Array:
    """Where openings alone take most of the budget, the less linked pages are read briefly."""
    is_brief = (inlinks < np.median(inlinks)) & (2 * len(inlinks) > VECTORS)
    return np.where(is_brief, BRIEF_TOKENS, MAX_TOKENS)


def _quotas(corpus: Corpus, inlinks: Array) -> Array:
    """How many vectors each page may have. They are shared out by the root of its in-links."""
    wanted = np.concatenate([*map(_piece_counts, corpus.shards, corpus.blocks, strict=True)])
    claims = np.sqrt(1 + inlinks)

    def quotas(step: int) -> Array:
        """The steps are coarse, so that a few new pages seldom change the others' quotas."""
        return np.asarray(np.clip(claims * 1.1**step, 1, wanted), int)

    steps = range(-100, 60)
    fitting = bisect_right(steps, VECTORS, key=lambda step: quotas(step).sum())
    return quotas(steps[max(fitting - 1, 0)])


def _piece_counts(shard: Shard, blocks: Blocks) -> Array:
    """At most: one for each heading or defined term, or each stretch of plain text."""
    levels = blocks.roles & (ROLE_BITS | TEMPLATE)
    headings = np.bincount(
        blocks.pages[(levels >= Role.H1) & (levels <= Role.TERM)], None, shard.pages
    )
    stretches = shard.column("text").lengths // PIECE_BYTES
    is_plain = shard.column("roles").lengths == 0
    return np.where(
        is_plain,
        np.minimum(stretches + 1, MAX_PER_PLAIN_TEXT),
        np.minimum(headings + 1, MAX_PER_PAGE),
    )


def pieces(document: Document, most: int) -> list[str]:
    """The texts to embed, each under the title: the opening, then the starts of sections."""
    text, title = document.text, document.title.decode()
    if not document.roles:
        starts = range(0, min(len(text), most * PIECE_BYTES) or 1, PIECE_BYTES)
        return [_piece(title, text[start : start + PIECE_BYTES]) for start in starts]
    blocks = list(zip(text.split(b"\n"), document.roles, strict=False))
    edges = [0, *sections_of(document)["block"].tolist(), len(blocks)] if most > 1 else [0]
    spans = sorted(pairwise(edges[1:]), key=lambda span: span[0] - span[1])
    texts = [_opening(blocks), *(_opening(blocks[slice(*span)]) for span in spans[: most - 1])]
    return list(dict.fromkeys(_piece(title, one) for one in texts))


def _opening(blocks: list[tuple[bytes, int]]) -> bytes:
    """The first block, and then the text from the first prose on, past any labels and lists."""
    own = [block for block, role in blocks if not role & TEMPLATE]
    prose = next((at for at, block in enumerate(own[:40]) if is_prose(block)), 0)
    return b" ".join(own[: min(prose, 1)] + own[prose : prose + 20])[:PIECE_BYTES]


def _piece(title: str, text: bytes) -> str:
    return " ".join([title, *text.decode(errors="ignore").split()]).strip()


def _nonsense() -> list[str]:
    chance = Random(0)
    return ["".join(chance.choices(PROBE_LETTERS, k=chance.randint(4, 9))) for _ in range(PROBES)]


def embed_all(name: str, texts: list[Piece]) -> list[Array]:
    return list(model(name).embed_pages(texts))


def _embed_with(name: str, digest: str, texts: list[Piece]) -> list[Array]:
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
    env: Any, texts: dict[bytes, Piece], digest: str, executor: ShardExecutor
) -> Iterator[float]:
    """Embed the texts that the cache lacks, and yield the share that is done."""
    with env.begin() as txn:
        missing = [key for key in texts if txn.get(key) is None]
    batches = [missing[at : at + TASK_SIZE] for at in range(0, len(missing), TASK_SIZE)]
    name = executor.settings.semantic_model
    wanted = ([texts[key] for key in keys] for keys in batches)
    embedded = executor.map(partial(_embed_with, name, digest), wanted)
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
