"""The signals of how well a query and a page's names cover each other."""

from math import log2
from typing import Any

from orbcore.store.layout import Field
from searcher.rescoring.numbers import as_int
from searcher.rescoring.signals import ANCHOR, BEST_TITLE, NAMED, TITLE, TITLE_MATCH, URL
from searcher.rescoring.words import QueryWords

TITLE_FIELD, URL_FIELD = int(Field.TITLE), int(Field.URL)
WELL_USED = 6  # an anchor text counts in full once 2 ** this many links have it
SLOTS = 256  # of a table that rules out most terms without a search of the query's


def measure_names(
    words: QueryWords, pages: Any, arrays: tuple[Any, Any, Any], best_title: float, signals: Any
) -> None:
    """A word of a name is covered if the query has it, or in part if it has some of its parts.
    `best_title` is the best title match in other indexes."""
    weights, naming, terms, masks = words.weights, words.naming, words.terms, words.masks
    name_offsets, names, name_terms = arrays
    firsts, sizes, fields, uses = names["first"], names["size"], names["field"], names["uses"]
    own_terms, shares, are_words = name_terms["term"], name_terms["share"], name_terms["is_word"]
    may_have = [False] * SLOTS
    for term in terms:
        may_have[term % SLOTS] = True
    for row in range(len(pages)):
        for name in range(name_offsets[pages[row]], name_offsets[pages[row] + 1]):
            covered = total = matched = 0
            is_whole = False
            for at in range(as_int(firsts[name]), as_int(firsts[name]) + as_int(sizes[name])):
                term, share, mask = as_int(own_terms[at]), as_int(shares[at]), 0
                if may_have[term % SLOTS]:
                    for place in range(len(terms)):
                        if terms[place] == term:
                            mask = masks[place]
                if are_words[at]:
                    is_whole, total = mask > 0, total + share
                if mask and (are_words[at] or not is_whole):
                    covered, matched = covered + share, matched | mask
            if not (covered and matched & naming):
                continue
            of_name = min(covered / 255, 1.0)
            if fields[name] == TITLE_FIELD:
                of_query = 0.0
                for word in range(len(weights)):
                    of_query += weights[word] * (matched >> word & 1)
                signals[row, TITLE], signals[row, TITLE_MATCH] = of_name**2, of_name * of_query
                signals[row, NAMED] = (min(covered / max(total, 1), 1.0) * of_query) ** 8
            elif fields[name] == URL_FIELD:
                signals[row, URL] = of_name**2
            else:
                trust = min(log2(1 + as_int(uses[name])) / WELL_USED, 1.0)
                signals[row, ANCHOR] = max(signals[row, ANCHOR], trust * of_name**2)

    # The longest match wins: `list swap` names `list::swap` better than it does `list`.
    best = max(best_title, 1e-9)
    for row in range(len(pages)):
        best = max(best, signals[row, TITLE_MATCH])
    for row in range(len(pages)):
        signals[row, BEST_TITLE] = (
            signals[row, TITLE_MATCH] * (signals[row, TITLE_MATCH] / best) ** 8
        )


def champions_of(terms: Any, champions: Any, found: Any) -> int:
    """A term's champions are the best-linked pages that have it in a name. Fill `found` with those
    of these terms, and return how many there are."""
    count = 0
    for term in terms:
        low, high = 0, len(champions)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if champions[middle]["term"] < term else (low, middle)
        while low < len(champions) and champions[low]["term"] == term and count < len(found):
            found[count], count, low = champions[low]["page"], count + 1, low + 1
    return count
