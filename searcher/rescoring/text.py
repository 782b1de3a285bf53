"""The signals of how often a page has a query's words, and how closely they stand."""

from typing import Any

from searcher.rescoring.occurrences import WORD_BITS, WORD_MASK
from searcher.rescoring.signals import (
    FREQUENCY,
    IN_TITLE,
    NEAR,
    OPENING,
    PAGE,
    PAIRS,
    PARAGRAPH,
    RUN,
    SENTENCE,
)

OPENING_WORDS, NEAR_WORDS, SENTENCE_WORDS, PARAGRAPH_WORDS = 60, 8, 16, 80
K, B = 1.5, 0.75  # BM25's
FAR = -(1 << 30)


def measure_text(
    weights: Any, gaps: Any, edges: Any, found: Any, ends: Any, mean_length: float,
    signals: Any, densities: Any,
) -> None:  # fmt: skip
    """Also gives each occurrence its density: how much of the query stands just before it."""
    size = len(weights)
    counts, pairs, nears, last = [0] * size, [0] * size, [0] * size, [0] * size
    in_sentence, in_paragraph, runs = [0] * size, [0] * size, [0.0] * size
    for row in range(len(signals)):
        for word in range(size):
            counts[word] = pairs[word] = nears[word] = in_sentence[word] = in_paragraph[word] = 0
            last[word] = FAR
        title_end, headings_end = ends[row][0], ends[row][1]
        sentence_start = paragraph_start = edges[row]
        sentence = paragraph = best_sentence = best_paragraph = best_run = 0.0
        opening = title = 0
        for at in range(edges[row], edges[row + 1]):
            position, word = found[at] >> WORD_BITS, found[at] & WORD_MASK
            weight, run = weights[word], 0.0
            if position <= headings_end + OPENING_WORDS:
                title |= (position <= title_end) << word
                opening |= (position > headings_end) << word
            if word > 0 and position - last[word - 1] <= NEAR_WORDS:
                nears[word] += 1
                if position - last[word - 1] <= gaps[word]:
                    pairs[word] += 1
                    run = (runs[word - 1] or weights[word - 1]) + weight
                    best_run = max(best_run, run)
            if word + 1 < size and position - last[word + 1] <= NEAR_WORDS:
                nears[word + 1] += 1
            counts[word], last[word], runs[word] = counts[word] + 1, position, run

            while found[sentence_start] >> WORD_BITS <= position - SENTENCE_WORDS:
                left = found[sentence_start] & WORD_MASK
                sentence_start, in_sentence[left] = sentence_start + 1, in_sentence[left] - 1
                sentence -= weights[left] * (in_sentence[left] == 0)
            while found[paragraph_start] >> WORD_BITS <= position - PARAGRAPH_WORDS:
                left = found[paragraph_start] & WORD_MASK
                paragraph_start, in_paragraph[left] = paragraph_start + 1, in_paragraph[left] - 1
                paragraph -= weights[left] * (in_paragraph[left] == 0)
            sentence += weight * (in_sentence[word] == 0)
            paragraph += weight * (in_paragraph[word] == 0)
            in_sentence[word], in_paragraph[word] = in_sentence[word] + 1, in_paragraph[word] + 1
            best_sentence, best_paragraph = (
                max(best_sentence, sentence),
                max(best_paragraph, paragraph),
            )
            densities[at] = sentence + paragraph + run

        own = signals[row]
        own[RUN], own[SENTENCE], own[PARAGRAPH] = best_run, best_sentence, best_paragraph
        half = K * (1 - B + B * ends[row][2] / mean_length)
        for word in range(size):
            weight = weights[word]
            own[PAGE] += weight * (counts[word] > 0)
            own[FREQUENCY] += weight * counts[word] / (counts[word] + half)
            own[OPENING] += weight * (opening >> word & 1)
            own[IN_TITLE] += weight * (title >> word & 1)
            if word > 0:
                both = (weight + weights[word - 1]) / (2 - weights[0] - weights[size - 1])
                own[PAIRS] += both * pairs[word] / (pairs[word] + half)
                own[NEAR] += both * nears[word] / (nears[word] + half)
