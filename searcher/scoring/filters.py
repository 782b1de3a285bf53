"""The pages that pass a filter, and the values of a facet."""

import re
from functools import cached_property, reduce
from urllib.parse import quote

import numpy as np

from indexer.analysis.languages import language_code
from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher.caching import cached_method
from searcher.query.dates import first_day
from searcher.readers.columns import Column, Columns
from searcher.readers.urls import Urls

BUILT_IN_FIELDS = ("site", "lang", "filetype", "year")
ONLY_FILTERS = ("after", "before", "inurl")
CACHED_MASKS = 32
USUAL_TYPES = ("html", "pdf", "txt", "md")  # of pages whose metadata gives none
_NON_ASCII_LABEL = re.compile(r"[^.:]*[^\0-\x7f][^.:]*")  # of a host name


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
            numbers = np.zeros(generation.documents, np.int64)
            numbers[:] = generation.arrays.get("filetypes", 0)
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
            return reduce(np.logical_or, map(self._urls.containing, {value, _escaped(value)}))
        return self._filetype(value.removeprefix("."))

    def _filetype(self, extension: str) -> Array:
        """By a page's metadata, or else by its URL."""
        if extension in ("html", "htm"):  # most web pages' URLs do not say so
            others = reduce(np.logical_or, map(self._urls.ending, (".pdf", ".txt", ".md")))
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
        host = _NON_ASCII_LABEL.sub(_punycode, host.lstrip("*."))
        names = [name.lower() for name in self._generation.manifest["sites"]]
        is_wanted = re.compile(rf"[a-z]+://(.*\.)?{re.escape(host)}(:\d+)?($|[?#])").match
        wanted = np.array([host in name and bool(is_wanted(name)) for name in names], bool)
        on_site: Array = wanted[self._generation["sites"]]
        folder = _escaped(slash + path).rstrip("/")
        return self._urls.in_folder(folder, on_site) if folder else on_site

    @cached_property
    def _urls(self) -> Urls:
        return Urls(self._generation)


def _host_and_port(origin: str) -> str:
    return re.split("[?#]", origin.lower().partition("://")[2])[0]


def _escaped(text: str) -> str:
    return quote(text, safe="%/:?#[]@!$&'()*+,;=~", errors="ignore").lower()


def _punycode(label: re.Match[str]) -> str:
    return "xn--" + label[0].encode("punycode").decode()
