"""The signal of links among the candidates: pages on a subject link to the one that defines it."""

from math import log1p
from typing import Any

from searcher.rescoring.numbers import as_int
from searcher.rescoring.signals import CITED


def measure_citations(
    pages: Any, citers: Any, scores: Any, unit: float, links: tuple[Any, Any, Any], signals: Any
) -> None:
    """`citers` are the first stage's best pages. Links in their templates do not count."""
    offsets, targets, weights = links
    for number in range(len(citers)):
        at, end = as_int(offsets[citers[number]]), as_int(offsets[citers[number] + 1])
        row = 0
        while at < end and row < len(pages):  # both ascend
            target, page = as_int(targets[at]), pages[row]
            if target == page and weights[at] >= 1:
                signals[row, CITED] += scores[number] / unit
            at, row = at + (target <= page), row + (target >= page)
    for row in range(len(pages)):
        signals[row, CITED] = log1p(signals[row, CITED]) / 3
