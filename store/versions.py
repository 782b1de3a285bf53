"""Version numbers in URLs, such as the folders of `/docs/1.9/x` and `/docs/stable/x`."""

import re

_CURRENT = (b"stable", b"current", b"latest")
# A bare number is a version only with a page below it: `/15/install.html`, but not `/post/15/`.
_VERSION = re.compile(
    rb"(?<=[^/]/)(v\d{1,3}|v?\d{1,3}(?:\.(?:\d+|x))+|\d{1,2}(?=/(?!index\.)[^?])"
    rb"|%b|dev|devel|next|main|master|nightly)(?=/)" % b"|".join(_CURRENT)
)
_BARE_NUMBER = re.compile(rb"/\d+/")


def without_version(url: bytes) -> bytes:
    """What all versions of one page have in common."""
    return _VERSION.sub(b"*", url)


def place_of(url: bytes, title: bytes) -> bytes:
    """The same, for telling versions from numbered things, whose titles differ in their words."""
    place = without_version(url)
    return place + title.translate(None, b"0123456789.") * (
        place != url and bool(_BARE_NUMBER.search(url))
    )


def recency(url: bytes) -> list[tuple[int, ...]]:
    """Sorts versions of one page: unreleased ones, then by number, then the current one."""
    return [
        (1 << 30,) if version in _CURRENT else tuple(map(int, re.findall(rb"\d{1,9}", version)))
        for version in _VERSION.findall(url)
    ]
