"""What each signal is worth beside the first stage's score, by the length of the query."""

import numpy as np

from orbcore.store.layout import Array
from searcher.rescoring.signals import SIGNALS

KNOTS = (2, 5, 10, 25)  # words in a query; between these the weights are blended

# From `python -m benchmarks fit`.
WEIGHTS = {
    "first stage": (4.88, 3.0, 1.96, 2.74),
    "page": (0.57, 0.67, 1.17, 0.42),
    "frequency": (0.6, 1.11, 1.8, 1.74),
    "opening": (0.0, 0.0, 0.0, 0.0),
    "pairs": (0.7, 1.8, 3.47, 3.16),
    "near": (0.51, 0.75, 1.99, 1.81),
    "run": (0.0, 0.43, 0.38, 0.0),
    "sentence": (0.51, 0.2, 1.37, 1.49),
    "paragraph": (1.3, 1.34, 1.88, 1.09),
    "in title": (0.0, 0.66, 0.0, 0.0),
    "section": (0.05, 0.11, 0.63, 0.33),
    "heading": (0.74, 0.0, 0.0, 0.0),
    "title": (0.04, 0.44, 0.37, 0.59),
    "title match": (0.79, 1.54, 0.33, 0.0),
    "URL": (1.01, 0.97, 2.04, 1.31),
    "URL match": (0.22, 0.01, 0.0, 0.0),
    "anchor": (0.68, 0.65, 0.06, 0.0),
    "anchor match": (0.54, 0.66, 0.21, 0.0),
    "named": (1.98, 2.59, 2.25, 1.55),
    "phrase": (1.46, 2.7, 4.9, 4.47),
    "PageRank": (1.57, 1.86, 1.29, 0.53),
    "inlinks": (3.61, 4.36, 4.66, 3.13),
    "prose": (1.59, 2.33, 3.26, 2.87),
    "length": (1.41, 1.67, 1.31, 0.0),
    "meaning": (0.46, 0.46, 0.46, 0.46),
}


def blend(words: int) -> Array:
    """Each knot's part in the weights for a query of so many words."""
    return np.array([np.interp(np.log(words), np.log(KNOTS), knot) for knot in np.eye(len(KNOTS))])


def weights_for(words: int) -> Array:
    """As shares of the first stage's best score."""
    first, *others = np.array(
        [WEIGHTS.get(name, (0,) * 4) for name in ("first stage", *SIGNALS)]
    ) @ blend(words)
    return np.array(others) / first  # type: ignore[no-any-return]
