"""`site:`, `inurl:`, `lang:` and `filetype:`."""

import re
from functools import cached_property, lru_cache
from urllib.parse import quote

import numpy as np

from indexer.analysis.languages import language_code
from orbcore.store.generations import Generation
from orbcore.store.layout import Array

_ENDS_PATH = r"(?=[?#\n])"


class Filters:
    def __init__(self, generation: Generation) -> None:
        self._generation = generation
        self.mask = lru_cache(maxsize=32)(self._mask)

    def _mask(self, name: str, value: str) -> Array:
        if name == "lang":
            wanted = np.array(self._generation.manifest["languages"]) == language_code(value)
            return wanted[self._generation["languages"]]  # type: ignore[no-any-return]
        value = value.lower()
        if name == "site":
            return self._site(value)
        if name == "inurl":
            return self._urls_with(f"{re.escape(value)}|{re.escape(_escaped(value))}")
        extension = value.removeprefix(".")
        if extension in ("html", "htm"):  # most web pages' URLs do not say so
            return self._generation["web_pages"] & ~self._urls_with(rf"\.(pdf|txt|md){_ENDS_PATH}")
        return self._urls_with(rf"\.{re.escape(extension)}{_ENDS_PATH}")

    def _site(self, value: str) -> Array:
        """A host with its subdomains, and maybe a port and a folder."""
        host, slash, path = value.split("://")[-1].partition("/")
        host = re.sub(r"[^\0-\x7f.:][^.:]*|[^.:]*[^\0-\x7f][^.:]*", _punycode, host.lstrip("*."))
        names = [name.lower() for name in self._generation.manifest["sites"]]
        is_wanted = re.compile(rf"[a-z]+://(.*\.)?{re.escape(host)}(:\d+)?($|[?#])").match
        wanted = np.array(list(map(is_wanted, names)), bool)
        on_site: Array = wanted[self._generation["sites"]]
        if not (folder := re.escape(_escaped(slash + path).rstrip("/"))):
            return on_site
        return on_site & self._urls_with(rf"\n[a-z]+://[^/\n]*{folder}(?=[/?#\n])")

    def _urls_with(self, pattern: str) -> Array:
        text, starts = self._urls
        found = [match.start() for match in re.finditer(pattern.encode(errors="ignore"), text)]
        mask = np.zeros(self._generation.documents + 1, bool)
        mask[np.searchsorted(starts, found, side="right") - 1] = True
        return mask[:-1]

    @cached_property
    def _urls(self) -> tuple[bytes, Array]:
        """Every page's URL, or else its id, in lower case between newlines."""
        own = "urls" in self._generation.arrays
        data = self._generation["urls" if own else "ids"]
        edges = self._generation["url_offsets" if own else "id_offsets"].astype(np.int64)
        return np.insert(data, edges, ord("\n")).tobytes().lower(), edges + np.arange(len(edges))


def _escaped(text: str) -> str:
    return quote(text, safe="%/:?#[]@!$&'()*+,;=~", errors="ignore").lower()


def _punycode(label: re.Match[str]) -> str:
    return "xn--" + label[0].encode("punycode").decode()
