"""The filters' menus beside the hits."""

from dataclasses import replace
from typing import NamedTuple

from orbcore.store.metadata import AUTHOR, TAGS
from orbseek.web import schemas
from searcher.hits import Results
from searcher.matches import FacetValue
from searcher.request import Filters
from searcher.scoring.filters import BUILT_IN_FIELDS

MAX_COUNTED = 10  # fields, as each takes a pass over the hits
_LABELS = {"lang": "Language", "filetype": "Type", "inurl": "URL"}


class Menu(NamedTuple):
    name: str
    chosen: str
    choices: list[FacetValue]

    @property
    def label(self) -> str:
        return _LABELS.get(self.name) or self.name.replace("_", " ").capitalize()


def counted_fields(fields: list[str]) -> tuple[str, ...]:
    """Not one with the name of a parameter, which only a query can filter by."""
    own = schemas.parameters(schemas.HitPage)
    usual = [name for name in (*BUILT_IN_FIELDS, AUTHOR, TAGS) if name in fields]
    return tuple(name for name in dict.fromkeys(usual + fields) if name not in own)[:MAX_COUNTED]


def menus(results: Results) -> list[Menu]:
    """One for each filter that is on, and for each field that would narrow these hits."""
    chosen, found = dict(results.request.filters), []
    for name, values in results.facets.items():
        if name in chosen:
            found.append(Menu(name, chosen.pop(name), _without_filter(results, name)))
        elif _narrows(name, values, results.total):
            found.append(Menu(name, "", values))
    return found + without_choices(tuple(chosen.items()))


def without_choices(filters: Filters) -> list[Menu]:
    """These can only be turned off."""
    return [Menu(name, value, []) for name, value in filters]


def _narrows(name: str, values: list[FacetValue], total: int) -> bool:
    if name in BUILT_IN_FIELDS:
        return len(values) > 1
    return any(1 < one["count"] < total for one in values)  # not one that is unique to each page


def _without_filter(results: Results, name: str) -> list[FacetValue]:
    """A choice replaces the field's filter, so its count must leave that filter out."""
    others = tuple(one for one in results.request.filters if one[0] != name)
    request = replace(results.request, k=1, offset=0, sort="score", filters=others, facets=(name,))
    return results.searcher.answer(request).facets[name]
