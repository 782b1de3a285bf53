"""What each signal is worth beside the first stage's score, by the length of the query."""

import numpy as np

from orbcore.store.layout import Array
from searcher.rescoring.signals import SIGNALS

KNOTS = (2, 5, 10, 25)  # words in a query; between these the weights are blended

# From `python -m benchmarks fit`.
WEIGHTS = {
    "first stage": (4.6, 3.37, 1.46, 3.14),
    "frequency": (0.3, 1.76, 2.29, 1.78),
    "pairs": (1.12, 2.99, 4.25, 3.44),
    "sentence": (1.18, 1.1, 2.07, 2.14),
    "paragraph": (1.33, 1.62, 1.87, 0.52),
    "section": (0.0, 0.72, 1.83, 0.78),
    "heading": (1.51, 0.28, 0.0, 0.0),
    "title": (0.34, 0.53, 0.2, 0.66),
    "URL": (1.57, 1.08, 1.94, 1.21),
    "anchor": (1.39, 0.1, 0.0, 0.14),
    "title match": (1.61, 2.11, 0.53, 0.0),
    "named": (1.57, 2.05, 1.12, 0.49),
    "phrase": (1.22, 1.0, 0.56, 0.44),
    "quotation": (30.0, 30.0, 30.0, 30.0),
    "cited": (1.88, 2.23, 2.64, 1.91),
    "PageRank": (0.85, 1.07, 0.59, 0.37),
    "inlinks": (3.22, 3.68, 3.43, 2.59),
    "prose": (1.02, 1.87, 2.9, 2.57),
    "length": (1.35, 1.51, 1.44, 0.24),
    "meaning": (1.95, 2.19, 2.48, 1.85),
}


def blend(words: int) -> Array:
    """Each knot's part in the weights for a query of so many words."""
    return np.array([np.interp(np.log(words), np.log(KNOTS), knot) for knot in np.eye(len(KNOTS))])


def weights_for(words: int) -> Array:
    """As shares of the first stage's best score."""
    first, *others = np.array([WEIGHTS[name] for name in ("first stage", *SIGNALS)]) @ blend(words)
    return np.array(others) / first  # type: ignore[no-any-return]
