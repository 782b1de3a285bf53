"""An index's settings and mapping. After any change here, pushes build their indexes afresh.

No field is added at run time: metadata is kept unparsed in `meta`, and is filtered by through
`filters`, so it can neither multiply fields nor clash in type.
"""

from hashlib import sha256
from typing import Any

import msgspec

from indexer.analysis.stopwords import stop_words
from indexer.analysis.terms import SNOWBALL

MAX_QUERY_TOKENS = 64  # in each of the template's clauses; OpenSearch takes 1,024 in all
_NOT_IN_LUCENE = {"cs", "eo", "fa", "pl"}  # Snowball's newest stemmers

_SIMILARITIES = {
    "name": {"type": "BM25", "k1": 5, "b": 1},  # nearly the share of a name that the query covers
    "long": {"type": "BM25", "k1": 1.2, "b": 0.3},  # a site's main pages are its long ones
}


def definition(language: str) -> dict[str, Any]:
    """Shards and replicas are left to the cluster's defaults and index templates."""
    settings = {"analysis": _analysis(language), "similarity": _SIMILARITIES}
    return {"settings": settings, "mappings": _mappings()}


def schema(language: str) -> str:
    return sha256(msgspec.json.encode(definition(language))).hexdigest()[:16]


def _mappings() -> dict[str, Any]:
    words = {"type": "text", "analyzer": "words", "search_analyzer": "query_words"}
    counted = words | {"index_options": "freqs"}
    name = counted | {"similarity": "name"}
    pairs = counted | {"analyzer": "pairs", "search_analyzer": "query_pairs"}
    only_copied = {"type": "keyword", "index": False, "doc_values": False}
    section = {
        "heading": name | {"copy_to": "text"},
        "text": counted | {"copy_to": "text"},
    }
    return {
        "dynamic": False,
        "_source": {"excludes": ["unshown", "asides", "state"]},
        "properties": {
            "id": {"type": "keyword", "ignore_above": 2048},
            "group": {"type": "keyword"},
            "outdated": {"type": "boolean"},
            "title": words | {"fields": {"name": name, "pairs": pairs}},
            "text": words | {"similarity": "long", "fields": {"pairs": pairs}},
            "sections": {"type": "nested", "properties": section},
            "unshown": only_copied | {"copy_to": "text"},
            "asides": counted,
            "slug": name,
            "anchors": counted | {"similarity": "long"},
            "pagerank": {"type": "rank_feature"},
            "inlinks": {"type": "float"},
            "prose": {"type": "float"},
            "date": {"type": "date"},
            "expires": {"type": "date", "format": "epoch_second"},
            "meta": {"type": "object", "enabled": False},
            "filters": {"type": "keyword", "normalizer": "folded"},
            "state": {"type": "keyword", "index": False},
        },
    }


def _analysis(language: str) -> dict[str, Any]:
    """Identifiers are indexed whole and by their parts, as `os.path.join` and `HashMap` are."""
    splitter = {"type": "word_delimiter_graph", "split_on_numerics": False, "adjust_offsets": False}
    stemmer = "english" if language in _NOT_IN_LUCENE else SNOWBALL[language]
    filters = {
        "identifiers": splitter | {"preserve_original": True},
        "punctuation": splitter | {"split_on_case_change": False},
        "stop_words": {"type": "stop", "stopwords": sorted(stop_words(language))},
        "stems": {"type": "snowball", "language": stemmer.title()},
        "neighbours": {
            "type": "shingle",
            "output_unigrams": False,
            "output_unigrams_if_no_shingles": True,
        },
        "first_tokens": {"type": "limit", "max_token_count": MAX_QUERY_TOKENS},
    }
    start, stems = ["cjk_width", "cjk_bigram"], ["stems", "asciifolding"]
    words = ["flatten_graph", "lowercase", "stop_words", *stems]
    pairs = [*start, "punctuation", "lowercase", *stems, "neighbours"]
    chains = {
        "words": [*start, "identifiers", *words],
        "query_words": [*start, "identifiers", "first_tokens", *words],
        "pairs": pairs,
        "query_pairs": [*pairs, "first_tokens"],
    }
    return {
        "filter": filters,
        "analyzer": {name: {"tokenizer": "standard", "filter": chains[name]} for name in chains},
        "normalizer": {"folded": {"type": "custom", "filter": ["lowercase"]}},
    }
