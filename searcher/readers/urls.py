"""Finds the pages whose URLs hold some text. NumPy does the searching, as a regular expression
takes a second on a million URLs."""

from functools import cached_property

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher import deadline

CHUNK = 1 << 22  # bytes of URLs that are searched at a time
NEWLINE, SLASH = b"\n/"
_ENDS_PATH = np.isin(np.arange(256), list(b"?#\n"))  # by byte
_ENDS_SEGMENT = np.isin(np.arange(256), list(b"/?#\n"))


class Urls:
    """Every page's URL, or else its id, in lower case and between newlines. Each search returns
    a mask of pages."""

    def __init__(self, generation: Generation) -> None:
        own = "urls" in generation.arrays
        data = generation["urls" if own else "ids"]
        edges = generation["url_offsets" if own else "id_offsets"].astype(np.int64)
        self._text = np.frombuffer(np.insert(data, edges, NEWLINE).tobytes().lower(), np.uint8)
        self._starts = edges + np.arange(len(edges))  # of the newline before each

    def containing(self, text: str) -> Array:
        wanted, mask = text.encode(errors="ignore"), np.zeros(len(self._starts) - 1, bool)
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
