"""The shapes of a URL that may only be a view of a page, such as its history or a sorted list.

A shape is a pattern that such URLs share, as `/index.php?title=*&action=history` does. It says
nothing of whether they are worth fetching: `frontier.views` learns that.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus

from crawler.urls import origin
from orbcore.versions import without_version

MAX_PARAMETERS = 12  # that are each tried as the one that makes a view
MIN_NAME_LENGTH = 3  # of a page's name, to be recognised inside a longer value

_NUMBER = re.compile(r"(?:[a-z]{0,10}[-_]?)\d+(?:[-_].*)?", re.IGNORECASE)  # also "PROJ-12"
_HASH = re.compile(r"\d{10,}|(?=.*\d)[\da-f-]{7,}|(?=(?:.*[a-z]\d){2})[\w-]{10,}", re.IGNORECASE)
_COMMIT = re.compile(r"[\da-f]{40}|[\da-f]{64}")
_CURRENT = ("HEAD", "tip")
_REVISION = re.compile(r"(?:old|new)?rev(?:ision)?(?:_?id)?\d?|oldid|diff", re.IGNORECASE)
_REVISION_PATH = re.compile(r"(.+)/(rev|revisions?|diff)/(\d[^/]*(?:/.*)?)")
_PAGING = re.compile(r".*(?:page|paged|start|offset|ofs|skip|from|after|cursor)|pg?", re.IGNORECASE)
_ID = re.compile(r"id$|n[or]$|num", re.IGNORECASE)
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")

type Pair = tuple[str, str]
type UrlTest = Callable[[str], bool]


class Shapes(NamedTuple):
    base: str  # the stored page that the URL may be a view of, if there is one
    narrow: str = ""  # of its query, with its path and the values that are words
    broad: str = ""  # of the parameters that it adds to its base, on any path
    path: str = ""  # with no query: of how its path follows from its referrer's
    is_numbered: bool = False  # it adds only numbers, as a record or a later page does
    is_hashed: bool = False  # it adds a hash, as a revision or a token does
    revisions: tuple[str, ...] = ()  # that it asks for, by a parameter's name or a commit's hash

    @property
    def waits(self) -> bool:
        """Whether it is likely enough to be a view, to be fetched after other URLs."""
        if not self.path:
            return self.is_hashed or bool(self.revisions or (self.base and not self.is_numbered))
        return not self.is_child

    @property
    def is_child(self) -> bool:
        """Below its base, as `/post/print` is, but as most real pages are too."""
        return bool(self.path) and not self.path.endswith("/*")

    def __bool__(self) -> bool:
        return bool(self.narrow or self.broad or self.path)


NO_SHAPES = Shapes("")


def shapes_of(url: str, referrer: str, is_known: UrlTest, is_stored: UrlTest) -> Shapes:
    place, _, query = url.partition("?")
    if "#" in url or not referrer.startswith(f"{origin(url)}/"):
        return NO_SHAPES
    if query:
        return _query_shapes(place, _pairs(url), referrer, is_stored)
    if (found := _REVISION_PATH.fullmatch(place)) and (
        base := next(filter(is_stored, [found[1], f"{found[1]}/"]), "")
    ):
        return Shapes(
            base, broad=f"{origin(url)}/*/{found[2]}/N", is_numbered=True, revisions=(found[3],)
        )
    base, path = _path_shape(place, referrer.partition("?")[0], is_known)
    if not path and narrows(url, referrer) and any(mark in url for mark in ",+~"):
        path = f"{origin(url)}/*+*"
    return Shapes(base if base and is_stored(base) else "", path=path)


def choices(url: str) -> set[str]:
    """Each parameter with each word of its value, as `filter=red,wool` has two. With no query,
    the names in its path."""
    if "?" not in url:
        return set(re.split("[/,+~]", url)) - {""}
    return {
        f"{name}={_kind((name, word)) or word}"
        for name, value in _pairs(url)
        for word in re.split(r"[,|~ ]", unquote_plus(value))
    }


def narrows(url: str, other: str) -> bool:
    """Whether it may be the other URL with another filter chosen, in its query or its path."""
    if "?" in url:
        return other.startswith(f"{url.partition('?')[0]}?")
    return "?" not in other and choices(other) < choices(url)


def refines(url: str, other: str) -> bool:
    """Whether it is the other URL with more parameters, which name no record."""
    if url.partition("?")[0] != other.partition("?")[0]:
        return False
    own, others = set(_pairs(url)), set(_pairs(other))
    return others < own and "N" not in map(_kind, own - others)


def before_hash(url: str) -> str:
    """What URLs that differ only in hashes begin with."""
    place, _, query = url.partition("?")
    hashes = [f"{name}={value}" for name, value in _pairs(url) if _kind((name, value)) == "HASH"]
    return f"{place}?{query.partition(hashes[0])[0] if hashes else ''}"


def is_paging(url: str, other: str) -> bool:
    """Whether the URL has a page's number or an offset that the other lacks."""
    return any(_is_paging(pair) for pair in _pairs(url) if pair not in _pairs(other))


def _path_shape(place: str, before: str, is_known: UrlTest) -> tuple[str, str]:
    """A page's name, with a folder put before it, changed, or put after it."""
    own, other = place.split("/"), before.split("/")
    at = next((n for n, pair in enumerate(zip(own, other, strict=False)) if pair[0] != pair[1]), 0)
    if own[-1] == "" and at != len(own) - 1:
        own[-2:] = [f"{own[-2]}/"]
    if "/".join(own[:-1]) == before.removesuffix("/") and len(own) > 4:
        return ("", "") if _is_edition(own[-1]) else (before, f"{origin(place)}/*/{own[-1]}")
    if not 0 < at < len(own) - 1 or _is_edition(own[at]):
        return "", ""
    shape = "/".join([*own[: at + 1], "*"])
    if "/".join([*own[:at], *own[at + 1 :]]) == before:
        return before, shape
    swapped = "/".join([*own[:at], other[at], *own[at + 1 :]])
    is_folder = at < len(other) - 1 and not _is_edition(other[at])
    return (swapped, shape) if is_folder and is_known(swapped) else ("", "")


@lru_cache(maxsize=4096)
def _is_edition(segment: str) -> bool:
    """Translations and versions are often copies for a while, and then are not."""
    name = segment.removesuffix("/")
    folder = f"/-/{name}/-".encode()
    return bool(_LANGUAGE.fullmatch(name)) or name.isdigit() or without_version(folder) != folder


def _query_shapes(place: str, pairs: list[Pair], referrer: str, is_stored: UrlTest) -> Shapes:
    names = _names(referrer, place, pairs)
    commits = sum(bool(_COMMIT.fullmatch(value)) for _, value in pairs)
    if commits == 1 and any(value in _CURRENT for _, value in pairs):  # the hash is a file's
        return NO_SHAPES
    if base := _base(place, pairs, referrer, is_stored):
        kept = _pairs(base)
    elif commits:
        kept = []
    else:
        kept = [one for one in pairs if _has_name(one[1], names) and _kind(one) != "HASH"]
        base = referrer if kept and is_stored(referrer) else ""
    added = [pair for pair in pairs if pair not in kept]
    kinds = [_kind(pair) for pair in added]
    is_numbered = bool(added) and set(kinds) == {"N"}
    if added and all(_is_paging(pair) or _LANGUAGE.fullmatch(pair[1]) for pair in added):
        return Shapes(base)
    if "N" in kinds and "HASH" not in kinds and not base:  # a record, whatever else it adds
        return Shapes(base)

    def pattern(pair: Pair) -> str:
        return f"{pair[0]}={'*' if pair in kept else _kind(pair) or pair[1]}"

    broad = sorted({f"{name}={kind or '*'}" for (name, _), kind in zip(added, kinds, strict=True)})
    revisions = [pair[1] for pair in added if _is_revision(pair)]
    return Shapes(
        base,
        f"{place}?{'&'.join(map(pattern, pairs))}",
        f"{origin(place)}/*?{'&'.join(broad)}" if broad else "",
        is_numbered=is_numbered,
        is_hashed="HASH" in kinds,
        revisions=tuple(revisions),
    )


def _base(place: str, pairs: list[Pair], referrer: str, is_stored: UrlTest) -> str:
    """The nearest stored page that has the same path, and fewer parameters."""
    fewer = [pairs[:at] + pairs[at + 1 :] for at in range(min(len(pairs), MAX_PARAMETERS))]
    single = [[pair] for pair in pairs[:MAX_PARAMETERS]] if len(pairs) > 2 else []
    candidates = [_joined(place, rest) for rest in (*reversed(fewer), *single, [])]
    if referrer.partition("?")[0] == place and set(_pairs(referrer)) < set(pairs):
        candidates.insert(0, referrer)
    return next(filter(is_stored, dict.fromkeys(candidates)), "")


def _names(referrer: str, place: str, pairs: list[Pair]) -> list[str]:
    """What the referrer's URL calls its page. To a sibling, as `?lang=en&id=6` is, nothing."""
    before, own = referrer.partition("?")[0], _pairs(referrer)
    if before == place and not set(own) <= set(pairs):
        return []
    last = before[len(origin(before)) :].rstrip("/").rpartition("/")[2]
    return [_spelt(name) for name in [value for _, value in own] or [last] if name]


def _has_name(value: str, names: list[str]) -> bool:
    """Also with a folder or a namespace before it."""
    value = _spelt(value)
    return any(
        value == name or (len(name) >= MIN_NAME_LENGTH and value.endswith((f":{name}", f"/{name}")))
        for name in names
    )


def _spelt(name: str) -> str:
    return unquote_plus(name).replace("_", " ")


def _kind(pair: Pair) -> str:
    """Empty for a word, or a switch such as `print=1`."""
    name, value = pair
    if value in ("0", "1") and len(name) > 3 and not (_PAGING.fullmatch(name) or _ID.search(name)):
        return ""
    if len(value) < 200 and _HASH.fullmatch(value) and (len(value) >= 10 or not value.isdigit()):
        return "HASH"
    return "N" if _NUMBER.fullmatch(value) else ""


def _is_revision(pair: Pair) -> bool:
    name, value = pair
    is_counted = value.isdigit() or value in ("prev", "next", "cur") or _kind(pair) == "HASH"
    is_diff = name in ("action", "do") and value == "diff"
    return is_diff or bool((_REVISION.fullmatch(name) and is_counted) or _COMMIT.fullmatch(value))


def _is_paging(pair: Pair) -> bool:
    return bool(_PAGING.fullmatch(pair[0]) and _kind(pair))


def _pairs(url: str) -> list[Pair]:
    parts = filter(None, re.split("[&;]", url.partition("?")[2]))
    return [(name, value) for name, _, value in (part.partition("=") for part in parts)]


def _joined(place: str, pairs: list[Pair]) -> str:
    return f"{place}?{'&'.join(map('='.join, pairs))}" if pairs else place
