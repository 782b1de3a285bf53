"""The pages that pass a filter, and the values of a facet."""

import re
from functools import cached_property
from urllib.parse import quote

import numpy as np

from indexer.analysis.languages import language_code
from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher import deadline
from searcher.caching import cached_method
from searcher.query.dates import first_day
from searcher.readers.columns import Column, Columns

BUILT_IN_FIELDS = ("site", "lang", "filetype", "year")
ONLY_FILTERS = ("after", "before", "inurl")
CACHED_MASKS = 32
USUAL_TYPES = ("html", "pdf", "txt", "md")  # of pages whose metadata gives none
CHUNK = 1 << 22  # bytes of URLs that are searched at a time
NEWLINE, SLASH = b"\n/"
_ENDS_PATH = np.isin(np.arange(256), list(b"?#\n"))  # by byte
_ENDS_SEGMENT = np.isin(np.arange(256), list(b"/?#\n"))


class Filters:
    def __init__(self, generation: Generation, columns: Columns) -> None:
        self._generation, self._columns = generation, columns
        self.mask = cached_method(self._mask, CACHED_MASKS)
        self.column = cached_method(self._column, None)

    def warm_up(self) -> None:
        self._mask("site", "example.org/folder")
        self._mask("filetype", "pdf")
        for name in BUILT_IN_FIELDS:
            self.column(name)

    def _column(self, name: str) -> Column:
        generation, manifest = self._generation, self._generation.manifest
        if name == "site":
            return Column.of([*map(_host_and_port, manifest["sites"])], generation["sites"])
        if name == "lang":
            return Column.of(manifest["languages"], generation["languages"])
        if name == "filetype":
            names = manifest.get("filetypes", [""])
            numbers = np.zeros(generation.documents, np.int64) + generation.arrays.get(
                "filetypes", 0
            )
            for number, extension in enumerate(USUAL_TYPES, len(names)):
                numbers[self._filetype(extension)] = number
            return Column.of([*names, *USUAL_TYPES], numbers)
        return self._columns[name]

    def _mask(self, name: str, value: str) -> Array:
        if name == "lang":
            wanted = np.array(self._generation.manifest["languages"]) == language_code(value)
            return wanted[self._generation["languages"]]  # type: ignore[no-any-return]
        if name in ("after", "before"):
            days, day = self._columns.days, first_day(value)
            return days >= day if name == "after" else (days < day) & (days > 0)
        if name not in ("site", "inurl", "filetype"):
            mask = np.zeros(self._generation.documents, bool)
            mask[self._columns[name].pages_with(value)] = True
            return mask
        value = value.lower()
        if name == "site":
            return self._site(value)
        if name == "inurl":
            return np.logical_or.reduce([*map(self._urls.containing, {value, _escaped(value)})])  # type: ignore[no-any-return]
        return self._filetype(value.removeprefix("."))

    def _filetype(self, extension: str) -> Array:
        """By a page's metadata, or else by its URL."""
        if extension in ("html", "htm"):  # most web pages' URLs do not say so
            others = np.logical_or.reduce([*map(self._urls.ending, (".pdf", ".txt", ".md"))])
            extension, by_url = "html", self._generation["web_pages"] & ~others
        else:
            by_url = self._urls.ending(f".{extension}")
        if "filetypes" not in self._generation.arrays:
            return np.asarray(by_url)
        names, own = np.array(self._generation.manifest["filetypes"]), self._generation["filetypes"]
        return np.asarray(np.where((names == "")[own], by_url, (names == extension)[own]))

    def _site(self, value: str) -> Array:
        """A host with its subdomains, and maybe a port and a folder."""
        host, slash, path = value.split("://")[-1].partition("/")
        host = re.sub(r"[^\0-\x7f.:][^.:]*|[^.:]*[^\0-\x7f][^.:]*", _punycode, host.lstrip("*."))
        names = [name.lower() for name in self._generation.manifest["sites"]]
        is_wanted = re.compile(rf"[a-z]+://(.*\.)?{re.escape(host)}(:\d+)?($|[?#])").match
        wanted = np.array([host in name and bool(is_wanted(name)) for name in names], bool)
        on_site: Array = wanted[self._generation["sites"]]
        folder = _escaped(slash + path).rstrip("/")
        return self._urls.in_folder(folder, on_site) if folder else on_site

    @cached_property
    def _urls(self) -> _Urls:
        return _Urls(self._generation)


class _Urls:
    """Every page's URL, or else its id, in lower case and between newlines. They are searched with
    NumPy, as a regular expression takes a second on a million."""

    def __init__(self, generation: Generation) -> None:
        own = "urls" in generation.arrays
        data = generation["urls" if own else "ids"]
        edges = generation["url_offsets" if own else "id_offsets"].astype(np.int64)
        self._text = np.frombuffer(np.insert(data, edges, NEWLINE).tobytes().lower(), np.uint8)
        self._starts = edges + np.arange(len(edges))  # of the newline before each

    def containing(self, text: str) -> Array:
        wanted, mask = text.encode(errors="ignore"), self._pages_at(self._starts[:0])
        if not wanted:
            return ~mask
        rarest = int(self._byte_counts[list(wanted)].argmin())
        for start in range(0, len(self._text), CHUNK):
            places = np.flatnonzero(self._text[start : start + CHUNK] == wanted[rarest]) + start
            mask |= self._pages_at(self._with(wanted, places - rarest))
        return mask

    def ending(self, text: str) -> Array:
        """The pages whose path ends so."""
        wanted = text.encode(errors="ignore")
        return self._pages_at(self._with(wanted, self._path_ends - len(wanted)))

    def in_folder(self, folder: str, among: Array) -> Array:
        wanted = folder.encode()
        places = self._with(wanted, self._path_starts[among])
        return self._pages_at(places[_ENDS_SEGMENT[self._text[places + len(wanted)]]])

    def _with(self, wanted: bytes, places: Array) -> Array:
        """Those of the places at which these bytes stand."""
        places = places[(places > 0) & (places + len(wanted) < len(self._text))]
        for step, byte in enumerate(wanted):
            deadline.check()
            if not len(places):
                break
            places = places[self._text[step:].take(places) == byte]
        return places

    def _pages_at(self, places: Array) -> Array:
        mask = np.zeros(len(self._starts) - 1, bool)
        mask[np.searchsorted(self._starts, places, side="right") - 1] = True
        return mask

    @cached_property
    def _byte_counts(self) -> Array:
        """From a sample: they only choose the byte to look for first."""
        return np.bincount(self._text[:: len(self._text) // 100_000 + 1], minlength=256)

    @cached_property
    def _path_ends(self) -> Array:
        return np.flatnonzero(_ENDS_PATH[self._text])

    @cached_property
    def _path_starts(self) -> Array:
        """Each URL's third slash, or 0 if it has none."""
        slashes = np.append(np.flatnonzero(self._text == SLASH), [len(self._text)] * 3)
        third = slashes[np.searchsorted(slashes, self._starts[:-1]) + 2]
        return np.where(third < self._starts[1:], third, 0)


def _host_and_port(origin: str) -> str:
    return re.split("[?#]", origin.lower().partition("://")[2])[0]


def _escaped(text: str) -> str:
    return quote(text, safe="%/:?#[]@!$&'()*+,;=~", errors="ignore").lower()


def _punycode(label: re.Match[str]) -> str:
    return "xn--" + label[0].encode("punycode").decode()
