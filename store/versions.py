"""Version numbers in URLs, such as the folders of `/docs/1.9/x` and `/docs/stable/x`."""

import re

_CURRENT = (b"stable", b"current", b"latest")
_VERSION = re.compile(
    rb"(?<=[^/]/)(v?\d{1,3}(?:\.(?:\d+|x))*|%b|dev|devel|next|main|master|nightly)(?=/)"
    % b"|".join(_CURRENT)
)


def without_version(url: bytes) -> bytes:
    """What all versions of one page have in common."""
    return _VERSION.sub(b"*", url)


def recency(url: bytes) -> list[tuple[int, ...]]:
    """Sorts versions of one page: unreleased ones, then by number, then the current one."""
    return [
        (1 << 30,) if version in _CURRENT else tuple(map(int, re.findall(rb"\d{1,9}", version)))
        for version in _VERSION.findall(url)
    ]
