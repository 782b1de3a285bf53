"""The signals of a page's sections, and which of them answers best."""

from math import sqrt
from typing import Any

import numpy as np

from orbcore.store.documents import Role
from searcher.rescoring.numbers import as_int, items_of
from searcher.rescoring.occurrences import WORD_BITS, WORD_MASK
from searcher.rescoring.signals import ANCHOR, HEADING, NAMED, SECTION, TITLE, TITLE_MATCH, URL
from searcher.rescoring.words import QueryWords

USUAL_WORDS = 200  # a section this long counts a word that it has once as half there
TERM = int(Role.TERM)
TOP = -1  # what comes before a page's first section
# The section with the highest claim is the answer. Its text gives it up to 4, and its heading adds
# these for having the query's words, and for having no others.
HEADING_HAS, HEADING_IS = 1.5, 3.0
IS_THE_QUERY = 10.0  # for a heading with just the query's words; twice, if it is as long
# A hit links to the top of its page if the title covers this much of the query, and the query
# covers this much of one of the page's names.
IN_TITLE, OF_NAME = 0.9, 0.6

# The section that answers a query, and the position in it where the query's words stand closest.
# That is 0 if the page's title is what matches.
type Answer = tuple[int, int]


def measure_sections(
    query: QueryWords, edges: Any, found: Any, densities: Any, ends: Any, pages: Any,
    arrays: tuple[Any, Any], signals: Any, answers: Any,
) -> None:  # fmt: skip
    """Each page's row of `answers` gets the two numbers of an `Answer`. Headings come before the
    text in a page's positions, so the two are read side by side."""
    weights, read, typed = query.weights, query.read, query.typed
    section_offsets, sections = arrays
    headings, bodies, levels = sections["heading"], sections["body"], sections["level"]
    lengths, word_counts = sections["length"], sections["words"]
    size = len(weights)
    counts = items_of(np.zeros(size, np.int64))
    for row in range(len(pages)):
        first, last = as_int(section_offsets[pages[row]]), as_int(section_offsets[pages[row] + 1])
        title_end, headings_end, page_end = ends[row, 0], ends[row, 1], ends[row, 2]
        in_headings, end = edges[row], edges[row + 1]
        while in_headings < end and found[in_headings] >> WORD_BITS <= title_end:
            in_headings += 1
        text_start = in_headings
        while text_start < end and found[text_start] >> WORD_BITS <= headings_end:
            text_start += 1
        in_text, answer, answer_position = text_start, TOP, 0
        best_claim = best_score = best_covered = 0.0

        for section in range(first - 1, last):
            if in_headings == text_start and in_text == end:
                break
            heading_end, text_end = headings_end + 1, page_end + 1
            if section + 1 < last:
                heading_end, text_end = as_int(headings[section + 1]), as_int(bodies[section + 1])
            has_heading = in_headings < text_start and found[in_headings] >> WORD_BITS < heading_end
            if not (has_heading or (in_text < end and found[in_text] >> WORD_BITS < text_end)):
                continue
            own_end, text_begin, words = 0, headings_end, 1
            if section >= first:
                own_end = as_int(headings[section]) + as_int(lengths[section])
                text_begin = as_int(bodies[section])
                words = max(as_int(word_counts[section]), 1)

            named = matched = previous = densest = 0
            density = highest = 0.0  # in its text, and there or in its headings and terms
            while in_headings < text_start and found[in_headings] >> WORD_BITS < heading_end:
                position, word = found[in_headings] >> WORD_BITS, found[in_headings] & WORD_MASK
                if position < own_end:
                    matched += position > previous and not named >> word & 1
                    named, previous = named | 1 << word, position
                if densities[in_headings] > highest:
                    highest, densest = densities[in_headings], position
                counts[word] += 1
                in_headings += 1
            while in_text < end and found[in_text] >> WORD_BITS < text_end:
                counts[found[in_text] & WORD_MASK] += 1
                if densities[in_text] > density:
                    density = densities[in_text]
                    if density > highest:
                        highest, densest = density, found[in_text] >> WORD_BITS
                in_text += 1

            half = 0.5 + 0.5 * (text_end - text_begin) / USUAL_WORDS
            score = in_heading = 0.0
            for word in range(size):
                if counts[word]:
                    count = counts[word] + 2 * (named >> word & 1)
                    score += weights[word] * count / (count + half)
                    in_heading += weights[word] * (named >> word & 1)
                    counts[word] = 0
            covered = in_heading * min(matched / words, 1.0)
            best_score, best_covered = max(best_score, score), max(best_covered, covered)
            claim = score + density + in_heading * (HEADING_HAS * in_heading + HEADING_IS * covered)
            if named == read and words == size and section >= first:
                is_whole = own_end - as_int(headings[section]) == typed
                claim = IS_THE_QUERY * (1 + is_whole) + (levels[section] < TERM)
            if claim > best_claim:
                best_claim, answer, answer_position = claim, section - first, densest

        signals[row, SECTION], signals[row, HEADING] = best_score, best_covered
        of_title = sqrt(signals[row, TITLE])
        of_name = max(of_title, signals[row, URL], signals[row, ANCHOR])
        if of_name >= OF_NAME and signals[row, TITLE_MATCH] >= IN_TITLE * of_title > 0:
            is_title = signals[row, NAMED] >= IN_TITLE and typed <= 2
            if is_title or best_claim < IS_THE_QUERY:
                answer, answer_position = TOP, 0
        answers[row, 0], answers[row, 1] = answer, answer_position
