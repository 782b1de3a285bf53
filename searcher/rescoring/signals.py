"""The signals. Each is about 0 to 1, and is a column of the table that rescoring fills in.

A "share of the query" is the part of its words' weight that some text has.
"""

SIGNALS = {
    "page": "the share of the query that the page has",
    "frequency": "how often it has those words, for its length, as in BM25",
    "opening": "the share that its first words have",
    "pairs": "neighbours in the query that are neighbours in the page",
    "near": "or are a few words apart",
    "run": "the longest stretch of the query that it has in order",
    "sentence": "the most that it has within a sentence's length",
    "paragraph": "and within a paragraph's",
    "in title": "the share that its title has",
    "section": "the share that its best section has, for its length",
    "heading": "how well a heading and the query cover each other",
    "title": "how much of the title the query covers",
    "title match": "how well they cover each other",
    "URL": "how much of the URL's last part the query covers",
    "URL match": "how well they cover each other",
    "anchor": "how much of a common anchor text the query covers",
    "anchor match": "how well they cover each other",
    "named": "the query is its title, and no more",
    "phrase": "it holds the whole query as a phrase",
    "PageRank": "its PageRank, on a log scale",
    "inlinks": "the links to it, on a log scale",
    "prose": "the share of it that is not rows of links",
    "length": "its length, on a log scale",
    "meaning": "how near its embedding is to the query's",
}
(
    PAGE, FREQUENCY, OPENING, PAIRS, NEAR, RUN, SENTENCE, PARAGRAPH, IN_TITLE, SECTION, HEADING,
    TITLE, TITLE_MATCH, URL, URL_MATCH, ANCHOR, ANCHOR_MATCH, NAMED, PHRASE,
    PAGERANK, INLINKS, PROSE, LENGTH, MEANING,
) = range(len(SIGNALS))  # fmt: skip
