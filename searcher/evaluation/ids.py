"""Makes the ids of queries, judgments, runs and the index agree, and says where they do not."""

from collections.abc import Collection, Container, Iterable, Mapping
from itertools import islice
from statistics import fmean
from urllib.parse import unquote

from orbcore.errors import SettingsError
from searcher.evaluation.files import by_position, unpadded
from searcher.evaluation.judgments import Judgments
from searcher.evaluation.runs import Run, spaceless
from searcher.snapshot import Snapshot

_REVERSED = "The grades look reversed, with 1 the best; if they are, give --reverse-grades."
ENOUGH_TO_TELL = 50  # judgments of a grade


def named_as_judged[T](items: Mapping[str, T], judgments: Judgments, source: str) -> dict[str, T]:
    """Queries or rankings, under the ids that the judgments have for them."""
    names = {spaceless(unpadded(query)): query for query in judgments}
    named = {names.get(spaceless(unpadded(query)), query): item for query, item in items.items()}
    absent = [query for query in judgments if query not in named]
    positions = by_position(items).keys()
    if (
        len(absent) > len(judgments) / 10
        and names.keys() <= positions
        and len(names) > len(items) / 2
    ):
        also = f" {_REVERSED}" if _has_cleverdons_codes(judgments) else ""
        raise SettingsError(
            f"The judgments seem to number queries by position: {source} has {len(items):,} "
            f"queries, but none with {len(absent):,} of the judged ids ({examples(absent)}). "
            f"If so, give --number-by-position.{also}"
        )
    if len(absent) == len(judgments):
        raise SettingsError(
            f"No query of {source} ({examples(items)}) is in the judgments ({examples(judgments)})."
        )
    return named


def in_index(judgments: Judgments, snapshot: Snapshot) -> tuple[Judgments, list[str]]:
    """The judgments, under the ids that the index has, and the ids that it lacks."""

    def find(id: str) -> str | None:
        spellings = dict.fromkeys([id, id.partition("#")[0], unpadded(id), unquote(id), f"{id}.0"])
        pages = (page for page in map(snapshot.pages.find, spellings) if page is not None)
        return next((snapshot.pages.id(page) for page in pages if not snapshot.removed[page]), None)

    found = {id: find(id) for id in dict.fromkeys(id for own in judgments.values() for id in own)}
    if not any(found.values()):
        raise SettingsError(
            f"No judged document ({examples(found)}) is in the index, "
            f"whose ids are like {snapshot.pages.id(0)}."
        )
    return renamed(judgments, found), [spaceless(id) for id in found if not found[id]]


def renamed(judgments: Judgments, names: Mapping[str, str | None]) -> Judgments:
    """Where two ids become one, as two sections of a page do, the higher grade holds."""
    return {
        query: {spaceless(names.get(id) or id): own[id] for id in sorted(own, key=own.__getitem__)}
        for query, own in judgments.items()
    }


def run_notices(name: str, run: Run, judgments: Judgments) -> list[str]:
    notices = mention(
        f"Queries scored 0, as {name} has no hits", [q for q in judgments if not run.get(q)]
    )
    retrieved = [id for ranking in run.values() for id in ranking]
    judged = [id for own in judgments.values() for id in own]
    if retrieved and set(judged).isdisjoint(retrieved):
        notices.append(
            f"No hit of {name} ({examples(retrieved)}) matches a judged document "
            f"({examples(judged)}). Check that both use the same ids."
        )
    return notices


def grade_notices(judgments: Judgments, run: Run) -> list[str]:
    """A ranking that much prefers the lowest grade to the highest tells of reversed grades."""
    gains: dict[int, list[float]] = {}
    for query, grades in judgments.items():
        ranks = {id: rank for rank, id in enumerate(run.get(query, ()), 1)}
        for id, grade in grades.items():
            gains.setdefault(grade, []).append(1 / ranks[id] if id in ranks else 0)
    told = [
        fmean(own)
        for grade, own in sorted(gains.items())
        if grade > 0 and len(own) >= ENOUGH_TO_TELL
    ]
    prefers_lowest = told and told[0] > 2 * told[-1]
    return [_REVERSED] if prefers_lowest or _has_cleverdons_codes(judgments) else []


def _has_cleverdons_codes(judgments: Judgments) -> bool:
    return {grade for own in judgments.values() for grade in own.values()} == {-1, 1, 2, 3, 4}


def left_out(what: str, ids: Iterable[str], known: Container[str]) -> list[str]:
    return mention(what, [id for id in ids if id not in known])


def mention(what: str, ids: Collection[str]) -> list[str]:
    return [f"{what}: {len(ids):,} ({examples(ids)})."] if ids else []


def examples(ids: Iterable[str]) -> str:
    first = list(islice(ids, 4))
    return ", ".join([*first[:3], "..."] if len(first) > 3 else first)
