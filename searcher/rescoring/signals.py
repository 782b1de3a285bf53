"""The signals. Each is about 0 to 1, and is a column of the table that rescoring fills in."""

SIGNALS = {
    "frequency": "how often it has the query's words, for its length",
    "pairs": "neighbours in the query are neighbours in it",
    "sentence": "the most of the query that it has within 16 words",
    "paragraph": "the most within 80 words",
    "section": "the most in one section, for that section's length",
    "heading": "a heading and the query cover each other",
    "title": "the query covers its title",
    "URL": "the query covers the last part of its URL",
    "anchor": "the query covers a common text of links to it",
    "title match": "its title and the query cover each other",
    "best title": "they do so as well as for any page",
    "named": "the query is its title, and no more",
    "phrase": "it has all the query's words together, in order",
    "quotation": "it holds the whole query, which is too long for chance",
    "cited": "the best pages link to it",
    "PageRank": "its PageRank, on a log scale",
    "inlinks": "the links to it, on a log scale",
    "prose": "the share of it that is not rows of links",
    "length": "its length, on a log scale",
    "meaning": "its embedding is near the query's",
}
(
    FREQUENCY, PAIRS, SENTENCE, PARAGRAPH, SECTION, HEADING,
    TITLE, URL, ANCHOR, TITLE_MATCH, BEST_TITLE, NAMED, PHRASE, QUOTATION,
    CITED, PAGERANK, INLINKS, PROSE, LENGTH, MEANING,
) = range(len(SIGNALS))  # fmt: skip
