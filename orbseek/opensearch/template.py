"""The stored search template, which has the alias's name.

A page's score is its fields' BM25 scores and its PageRank, summed, times a factor for its in-links
and its prose. Every parameter lands inside a JSON string, where Mustache escapes it.
"""

import json
import re
from typing import Any

from opensearchpy import OpenSearch

from orbcore.errors import PushError

VERSION = 1  # raised with each change, so that an older release leaves a newer template alone
_MARK = re.compile(r"\{\{! orbseek (\d+) \}\}")

# From `python -m benchmarks push --on fit`, which gives anchors and headings 0.05. They get more:
# they are all that names some pages, and headings pick a hit's section.
WEIGHTS = {
    "title": 0.68,
    "title.name": 1.21,
    "title.pairs": 0.27,
    "text": 2.32,
    "text.pairs": 0.69,
    "asides": 0.47,
    "slug": 0.77,
    "anchors": 0.2,
    "sections.text": 0.52,
    "sections.heading": 0.2,
    "pagerank": 1.22,
    "inlinks": 0.14,
    "prose": 1.31,
}
FIELDS = "title", "title.name", "title.pairs", "text", "text.pairs", "asides", "slug", "anchors"
SECTION_FIELDS = "sections.text", "sections.heading"
OUTDATED = 0.5  # the factor of a page that has a newer version
MAX_HIGHLIGHTED = 100_000  # characters of a section


def match(field: str, text: str, boost: float) -> dict[str, Any]:
    options = {"query": text, "boost": boost, "auto_generate_synonyms_phrase_query": False}
    return {"match": {field: options}}


def source() -> str:
    body = {
        "from": "{{from}}{{^from}}0{{/from}}",
        "size": "{{size}}{{^size}}10{{/size}}",
        "_source": ["id", "url", "title", "lang", "date", "meta"],
        "query": with_priors(_matching("{{query}}")),
        "collapse": {"field": "group"},
    }
    filters = '{{#filters}}{"term": {"filters": "{{.}}"}}, {{/filters}}{"match_all": {} }'
    return f"{{{{! orbseek {VERSION} }}}}" + json.dumps(body).replace('"FILTERS"', filters)


def needs_installing(client: OpenSearch, alias: str) -> bool:
    """Refuses a stored script of that name that is someone else's."""
    stored = client.get_script(id=alias, ignore=404).get("script", {}).get("source")
    if stored is None:
        return True
    if not (mark := _MARK.match(stored)):
        raise PushError(
            f"{alias} is already the name of a stored script that orbseek did not create. "
            "Push to another name."
        )
    return int(mark[1]) <= VERSION and stored != source()


def install(client: OpenSearch, alias: str) -> None:
    client.put_script(id=alias, body={"script": {"lang": "mustache", "source": source()}})


def _matching(text: str) -> dict[str, Any]:
    snippet = {"number_of_fragments": 1, "fragment_size": 200, "no_match_size": 200}
    best_section = {
        "path": "sections",
        "score_mode": "max",
        "query": {"bool": {"should": [match(one, text, WEIGHTS[one]) for one in SECTION_FIELDS]}},
        "inner_hits": {
            "size": 1,
            "_source": ["sections.heading", "sections.fragment"],
            "highlight": {
                "encoder": "html",
                "max_analyzer_offset": MAX_HIGHLIGHTED,
                "fields": {"sections.text": snippet},
            },
        },
    }
    words = [*(match(field, text, WEIGHTS[field]) for field in FIELDS), {"nested": best_section}]
    rank = {"field": "pagerank", "log": {"scaling_factor": 1}, "boost": WEIGHTS["pagerank"]}
    return {
        "bool": {
            "must": {"bool": {"should": words}},
            "should": {"rank_feature": rank},
            "filter": ["FILTERS"],
            "must_not": {"range": {"expires": {"lte": "now/m"}}},
        }
    }


def with_priors(query: dict[str, Any]) -> dict[str, Any]:
    priors = [
        {"field_value_factor": {"field": name, "modifier": how}, "weight": WEIGHTS[name]}
        for name, how in (("inlinks", "ln1p"), ("prose", "square"))
    ]
    weighted = {"query": query, "score_mode": "sum", "functions": [{"weight": 1}, *priors]}
    outdated = {"filter": {"term": {"outdated": True}}, "weight": OUTDATED}
    return {"function_score": {"query": {"function_score": weighted}, "functions": [outdated]}}
