"""What each signal is worth beside the first stage's score, by the length of the query."""

import numpy as np

from orbcore.store.layout import Array
from searcher.rescoring.signals import SIGNALS

KNOTS = (2, 5, 10, 25)  # words in a query; between these the weights are blended

# From `python -m benchmarks fit`.
WEIGHTS = {
    "first stage": (5.05, 3.32, 1.0, 2.75),
    "frequency": (0.15, 1.92, 2.78, 2.41),
    "pairs": (0.53, 2.67, 4.19, 2.58),
    "sentence": (1.47, 0.99, 1.78, 1.97),
    "paragraph": (1.42, 1.79, 2.0, 0.67),
    "section": (0.0, 0.89, 2.1, 0.74),
    "heading": (1.45, 0.0, 0.0, 0.0),
    "title": (0.09, 0.17, 0.02, 0.68),
    "URL": (1.39, 0.93, 2.07, 1.13),
    "anchor": (1.45, 0.14, 0.0, 0.49),
    "title match": (0.58, 1.2, 0.03, 0.0),
    "best title": (1.06, 1.99, 0.83, 0.0),
    "named": (0.97, 1.57, 0.42, 0.0),
    "phrase": (1.23, 0.14, 1.54, 1.22),
    "quotation": (30.0, 30.0, 30.0, 30.0),
    "cited": (1.58, 2.16, 2.72, 1.71),
    "PageRank": (1.19, 1.57, 0.87, 0.72),
    "inlinks": (2.36, 3.22, 2.98, 1.69),
    "prose": (0.27, 1.55, 2.89, 1.99),
    "length": (1.23, 1.51, 1.48, 0.07),
    "meaning": (0.0, 0.0, 0.0, 0.0),
}
# Fitted again for an index with embeddings, which take over some of the work of the words.
SEMANTIC_WEIGHTS = {
    "first stage": (4.98, 2.7, 1.0, 1.0),
    "frequency": (0.0, 1.22, 0.74, 1.11),
    "pairs": (0.66, 2.39, 3.64, 2.53),
    "sentence": (1.03, 0.77, 1.48, 1.96),
    "paragraph": (1.07, 2.05, 1.92, 1.09),
    "section": (0.0, 0.36, 0.8, 0.43),
    "heading": (1.55, 0.0, 0.0, 0.0),
    "title": (0.0, 0.0, 0.0, 0.02),
    "URL": (1.48, 0.75, 1.26, 0.95),
    "anchor": (1.42, 0.0, 0.0, 0.4),
    "title match": (0.48, 0.81, 0.0, 0.0),
    "best title": (1.07, 2.04, 0.01, 0.0),
    "named": (1.01, 2.02, 0.92, 0.04),
    "phrase": (1.35, 0.0, 1.02, 1.27),
    "quotation": (30.0, 30.0, 30.0, 30.0),
    "cited": (1.38, 1.31, 1.52, 1.09),
    "PageRank": (1.21, 1.36, 0.24, 0.32),
    "inlinks": (2.34, 2.99, 2.85, 1.58),
    "prose": (0.3, 1.52, 3.04, 2.06),
    "length": (1.25, 1.63, 2.23, 0.86),
    "meaning": (1.35, 2.96, 3.98, 3.04),
}


def blend(words: int) -> Array:
    """Each knot's part in the weights for a query of so many words."""
    return np.array([np.interp(np.log(words), np.log(KNOTS), knot) for knot in np.eye(len(KNOTS))])


def weights_for(words: int, semantic: bool) -> Array:
    """As shares of the first stage's best score."""
    table = SEMANTIC_WEIGHTS if semantic else WEIGHTS
    first, *others = np.array([table[name] for name in ("first stage", *SIGNALS)]) @ blend(words)
    return np.array(others) / first  # type: ignore[no-any-return]
