"""What each signal is worth beside the first stage's score, by the length of the query."""

import numpy as np

from orbcore.store.layout import Array
from searcher.rescoring.signals import SIGNALS

KNOTS = (2, 5, 10, 25)  # words in a query; between these the weights are blended

# From `python -m benchmarks fit`.
WEIGHTS = {
    "first stage": (5.03, 3.3, 1.0, 2.75),
    "frequency": (0.15, 1.94, 2.79, 2.41),
    "pairs": (0.55, 2.67, 4.2, 2.58),
    "sentence": (1.46, 0.97, 1.79, 1.97),
    "paragraph": (1.42, 1.81, 1.99, 0.66),
    "section": (0.0, 0.9, 2.09, 0.73),
    "heading": (1.45, 0.0, 0.0, 0.0),
    "title": (0.07, 0.17, 0.04, 0.68),
    "URL": (1.41, 0.96, 2.07, 1.13),
    "anchor": (1.5, 0.08, 0.0, 0.47),
    "title match": (0.49, 1.15, 0.02, 0.0),
    "best title": (1.13, 2.03, 0.82, 0.0),
    "named": (1.04, 1.6, 0.42, 0.0),
    "phrase": (1.24, 0.15, 1.55, 1.22),
    "quotation": (30.0, 30.0, 30.0, 30.0),
    "cited": (1.61, 2.19, 2.74, 1.68),
    "PageRank": (1.2, 1.52, 0.83, 0.71),
    "inlinks": (2.41, 3.23, 3.02, 1.71),
    "prose": (0.25, 1.53, 2.87, 1.98),
    "length": (1.2, 1.49, 1.48, 0.07),
    "meaning": (0.03, 0.03, 0.03, 0.03),
}
# Fitted again for an index with embeddings, which take over some of the work of the words.
SEMANTIC_WEIGHTS = {
    "first stage": (4.97, 2.87, 1.0, 1.0),
    "frequency": (0.0, 1.3, 1.22, 1.22),
    "pairs": (0.66, 2.19, 3.5, 2.47),
    "sentence": (1.02, 0.85, 1.58, 1.89),
    "paragraph": (1.0, 2.0, 2.01, 0.99),
    "section": (0.0, 0.45, 1.07, 0.44),
    "heading": (1.54, 0.13, 0.0, 0.0),
    "title": (0.0, 0.0, 0.0, 0.04),
    "URL": (1.48, 0.73, 1.12, 0.96),
    "anchor": (1.5, 0.0, 0.0, 0.36),
    "title match": (0.37, 0.78, 0.0, 0.0),
    "best title": (1.16, 2.11, 0.04, 0.0),
    "named": (1.08, 2.08, 0.93, 0.04),
    "phrase": (1.38, 0.0, 1.02, 1.25),
    "quotation": (30.0, 30.0, 30.0, 30.0),
    "cited": (1.38, 1.46, 1.62, 1.01),
    "PageRank": (1.25, 1.63, 1.21, 0.88),
    "inlinks": (2.37, 3.2, 3.76, 2.13),
    "prose": (0.28, 1.55, 2.96, 2.02),
    "length": (1.27, 1.91, 2.61, 1.07),
    "meaning": (1.35, 2.56, 3.49, 3.12),
}


def blend(words: int) -> Array:
    """Each knot's part in the weights for a query of so many words."""
    return np.array([np.interp(np.log(words), np.log(KNOTS), knot) for knot in np.eye(len(KNOTS))])


def weights_for(words: int, semantic: bool) -> Array:
    """As shares of the first stage's best score."""
    table = SEMANTIC_WEIGHTS if semantic else WEIGHTS
    first, *others = np.array([table[name] for name in ("first stage", *SIGNALS)]) @ blend(words)
    return np.array(others) / first  # type: ignore[no-any-return]
