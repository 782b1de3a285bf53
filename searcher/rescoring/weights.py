"""What each signal is worth beside the first stage's score, by the length of the query."""

import numpy as np

from orbcore.store.layout import Array
from searcher.rescoring.signals import SIGNALS

KNOTS = (2, 5, 10, 25)  # words in a query; between these the weights are blended

# From `python -m benchmarks fit`.
WEIGHTS = {
    "first stage": (4.72, 3.32, 1.48, 3.06),
    "frequency": (0.31, 1.79, 2.45, 1.93),
    "pairs": (1.14, 2.9, 4.01, 3.0),
    "sentence": (1.2, 1.02, 1.86, 1.89),
    "paragraph": (1.32, 1.62, 1.82, 0.51),
    "section": (0.0, 0.72, 1.74, 0.64),
    "heading": (1.5, 0.38, 0.0, 0.0),
    "title": (0.38, 0.55, 0.2, 0.67),
    "URL": (1.53, 1.04, 1.95, 1.43),
    "anchor": (1.37, 0.08, 0.0, 0.26),
    "title match": (1.54, 2.08, 0.56, 0.0),
    "named": (1.53, 2.02, 0.93, 0.3),
    "phrase": (0.96, 0.43, 1.5, 1.51),
    "quotation": (30.0, 30.0, 30.0, 30.0),
    "cited": (1.84, 2.25, 2.67, 2.11),
    "PageRank": (0.86, 1.08, 0.61, 0.43),
    "inlinks": (3.1, 3.55, 3.31, 2.55),
    "prose": (0.94, 1.79, 2.78, 2.49),
    "length": (1.36, 1.46, 1.4, 0.32),
    "meaning": (4.0, 4.0, 4.0, 4.0),
}


def blend(words: int) -> Array:
    """Each knot's part in the weights for a query of so many words."""
    return np.array([np.interp(np.log(words), np.log(KNOTS), knot) for knot in np.eye(len(KNOTS))])


def weights_for(words: int) -> Array:
    """As shares of the first stage's best score."""
    first, *others = np.array([WEIGHTS[name] for name in ("first stage", *SIGNALS)]) @ blend(words)
    return np.array(others) / first  # type: ignore[no-any-return]
