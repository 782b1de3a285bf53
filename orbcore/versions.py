"""Version numbers in URLs, such as the folders of `/docs/1.9/x` and `/docs/stable/x`."""

import re

_CURRENT = (b"stable", b"current", b"latest")
_PREVIEW = rb"[-._]?(alpha|beta|dev|milestone|pre|preview|rc|snapshot|[abm](?=\d))[-._]?\d{0,9}"
_NUMBERED = rb"(?:v\d{1,3}|v?\d{1,3}(?:\.(?:\d+|x))+)(?:%b|[-.](?:final|ga|release))?" % _PREVIEW
# A bare number is a version only with a page below it: `/15/install.html`, but not `/post/15/`.
_VERSION = re.compile(
    rb"(?<=[^/]/)((?i:%b)|\d{1,2}(?=/(?!index\.)[^?])|%b|dev|devel|next|main|master|nightly)(?=/)"
    % (_NUMBERED, b"|".join(_CURRENT))
)
_BARE_NUMBER = re.compile(rb"/\d+/")
_NUMBER_IN_TITLE = re.compile(rb"\b[vV]?\d{1,2}(?:\.\d+)*\b\.?")  # not the 100 of DX100


def without_version(url: bytes) -> bytes:
    """What all versions of one page have in common."""
    return _VERSION.sub(b"*", url)


def version_key(url: bytes, title: bytes) -> bytes:
    """Equal for versions of one page. A bare number may also be that of a post or a product, so
    there the titles must agree too."""
    key = without_version(url)
    if key != url and _BARE_NUMBER.search(url):
        return key + _NUMBER_IN_TITLE.sub(b"", title)
    return key


def recency(url: bytes) -> list[tuple[int, ...]]:
    """Sorts versions of one page: branches, previews, releases by number, then the current one."""
    return [_order(version, stage) for version, stage in _VERSION.findall(url)]


def _order(version: bytes, stage: bytes) -> tuple[int, ...]:
    if version in _CURRENT:
        return (1 << 30,)
    if not stage:
        return _numbers(version)
    release, _, number = version.partition(stage)
    return -1, *_numbers(release), stage.lower()[0] - 256, *_numbers(number)  # alpha, beta, rc


def _numbers(text: bytes) -> tuple[int, ...]:
    return tuple(map(int, re.findall(rb"\d{1,9}", text)))
