"""The signals of how often a page has a query's words, and how closely they stand."""

from typing import Any

import numpy as np

from searcher.rescoring.numbers import items_of
from searcher.rescoring.occurrences import WORD_BITS, WORD_MASK
from searcher.rescoring.signals import FREQUENCY, PAIRS, PARAGRAPH, PHRASE, SENTENCE
from searcher.rescoring.words import QueryWords

SENTENCE_WORDS, PARAGRAPH_WORDS = 16, 80
K, B = 1.5, 0.75  # BM25's
ALL = 0.99999  # of the query's weight, allowing for rounding
FAR = -(1 << 30)  # the last position of a word that has not occurred


def measure_text(
    words: QueryWords, edges: Any, found: Any, ends: Any, mean_length: float,
    signals: Any, densities: Any,
) -> None:  # fmt: skip
    """Also gives each occurrence its density, from 0 to 3: how much of the query stands in the
    sentence and the paragraph that end there, and how much of it in order."""
    weights, burst_weights, gaps = words.weights, words.burst_weights, words.gaps
    size = len(weights)
    counts, pairs = items_of(np.zeros(size, np.int64)), items_of(np.zeros(size, np.int64))
    last, runs = items_of(np.zeros(size, np.int64)), items_of(np.zeros(size))
    for row in range(len(edges) - 1):
        for word in range(size):
            counts[word], pairs[word], last[word] = 0, 0, FAR
        best_sentence = best_paragraph = 0.0
        previous = FAR
        for at in range(edges[row], edges[row + 1]):
            position, word = found[at] >> WORD_BITS, found[at] & WORD_MASK
            sentence = paragraph = weights[word]
            run, last[word] = 0.0, FAR
            if position - previous < PARAGRAPH_WORDS:
                for other in range(size):
                    distance = position - last[other]
                    if distance < PARAGRAPH_WORDS:
                        paragraph += weights[other]
                        if distance < SENTENCE_WORDS:
                            sentence += weights[other]
                if word > 0 and position - last[word - 1] <= gaps[word]:
                    pairs[word] += 1
                    run = (runs[word - 1] or weights[word - 1]) + weights[word]
                    if run > ALL:
                        signals[row, PHRASE] = 1
            counts[word], last[word], runs[word] = counts[word] + 1, position, run
            if sentence > best_sentence:
                best_sentence = sentence
            if paragraph > best_paragraph:
                best_paragraph = paragraph
            densities[at], previous = sentence + paragraph + run, position

        signals[row, SENTENCE], signals[row, PARAGRAPH] = best_sentence, best_paragraph
        half = K * (1 - B + B * ends[row, 2] / mean_length)
        for word in range(size):
            signals[row, FREQUENCY] += burst_weights[word] * counts[word] / (counts[word] + half)
            if pairs[word]:
                both = (weights[word] + weights[word - 1]) / (2 - weights[0] - weights[size - 1])
                signals[row, PAIRS] += both * pairs[word] / (pairs[word] + half)
