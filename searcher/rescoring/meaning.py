"""The signal of embeddings: how near each page's nearest vector is to the query's."""

from typing import NamedTuple

import numpy as np

from indexer.analysis.embedding import cosines, model
from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher import deadline
from searcher.caching import cached_method
from searcher.scoring.exhaustive import best

NEAREST = 20  # pages that are read again for their meaning alone
VECTORS_BETWEEN_CHECKS = 50_000


class Nearness(NamedTuple):
    signals: Array  # by page: 0 for the mean cosine or less, and 1 for the highest
    nearest: Array  # some pages, nearest first
    related: Array  # by page: whether it is nearer than nonsense gets, so a hit with no word


class Meaning:
    def __init__(self, generation: Generation) -> None:
        self._model = model(generation.manifest["settings"]["semantic_model"])
        self._offsets, self._chance = generation["vector_offsets"], generation.manifest["chance"]
        self._vectors = generation["vectors"].reshape(self._offsets[-1], -1)
        self._embed = cached_method(self._vector_of, 64)

    def nearness(self, text: str, allowed: Array) -> Nearness:
        query, parts = self._embed(text), []
        for start in range(0, len(self._vectors), VECTORS_BETWEEN_CHECKS):
            deadline.check()
            parts.append(cosines(self._vectors[start : start + VECTORS_BETWEEN_CHECKS], query))
        own = np.maximum.reduceat(np.concatenate(parts), self._offsets[:-1])
        floor = min(own.mean(), self._chance)
        signals = np.maximum(own - floor, 0) / (max(own.max(), self._chance) - floor + 1e-9)
        pages = np.flatnonzero(allowed)
        return Nearness(signals, pages[best(own[pages], NEAREST)], own > self._chance)

    def _vector_of(self, text: str) -> Array:
        return self._model.embed_queries([text])[0]  # type: ignore[no-any-return]
