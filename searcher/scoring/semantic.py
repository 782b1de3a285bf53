"""Fuses the cosine of words with the cosine of embeddings."""

from typing import NamedTuple

import numpy as np

from indexer.analysis.embedding import model
from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher import deadline
from searcher.query.plan import Plan
from searcher.readers.pages import Pages
from searcher.scoring.conditions import Matcher
from searcher.scoring.exhaustive import ExhaustiveScorer

RELATED = 0.3  # a page with none of the query's words is a hit only if it is at least this near
VECTORS_BETWEEN_CHECKS = 50_000


class Fusion(NamedTuple):
    factor: float  # what the words' cosines are multiplied by
    meanings: Array  # what is added to each page's


class SemanticScorer(ExhaustiveScorer):
    def __init__(
        self, generation: Generation, pages: Pages, matcher: Matcher, weight: float
    ) -> None:
        super().__init__(generation, pages, matcher)
        self._model, self._weight = model(generation.manifest["settings"]["semantic_model"]), weight
        self._offsets = generation["vector_offsets"]
        self._vectors = generation["vectors"].reshape(self._offsets[-1], -1)

    def sums(self, plan: Plan) -> tuple[Array, Array]:
        sums, found = super().sums(plan)
        factor, meanings = self.fusion(plan, sums)
        return sums * factor + meanings / plan.scale, found | (meanings >= RELATED * self._weight)

    def fusion(self, plan: Plan, sums: Array | None = None) -> Fusion:
        """The best cosine of words counts as 1, and a page is as near as its nearest section."""
        sums = super().sums(plan)[0] if sums is None else sums
        if not plan.text.strip():
            return Fusion(1.0, np.zeros(len(sums)))
        query, cosines = self._model.embed(plan.text), []
        for start in range(0, len(self._vectors), VECTORS_BETWEEN_CHECKS):
            deadline.check()
            cosines.append(self._vectors[start : start + VECTORS_BETWEEN_CHECKS] @ query)
        nearest = np.maximum.reduceat(np.concatenate(cosines), self._offsets[:-1])
        factor = (1 - self._weight) / (sums.max() * plan.scale or 1)
        return Fusion(factor, self._weight * np.maximum(nearest, 0).astype(float))
