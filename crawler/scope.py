"""Which URLs a seed wants. Each policy returns why it refuses a URL, or None."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from crawler.urls import origin
from store.crawls import Seed
from store.errors import SettingsError

MOST_REDIRECTS = 10

# "guide.html" names a file, but "3.11" and "v1.2" name folders.
_FILE = re.compile(r"\.[a-z][a-z0-9]{0,4}$", re.IGNORECASE)
# Only endings that pages about such files seldom share: wikis have a page named "Node.js".
_NOT_PAGES = frozenset(
    "7z aac apk avi avif bmp bz2 css deb dmg doc docx eot epub exe flac gif gz ico iso jar jpeg "  # noqa: SIM905
    "jpg m4a mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg otf pdf png ppt pptx rar rpm svg tar "
    "tgz tif tiff ttf wasm wav webm webp whl wmv woff woff2 xls xlsx xz zip zst".split()
)


class Refusal(NamedTuple):
    reason: str
    detail: str = ""


OUT_OF_SCOPE = Refusal("out of scope")
TOO_DEEP = "too deep"


def compile_patterns(patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in patterns]
    except re.error as error:
        raise SettingsError(
            f"{error.pattern!r} is not a regular expression: {error.msg}. Patterns are searched "
            r"for anywhere in a URL, so write \.pdf$ and not *.pdf"
        ) from None


def same_site(old: str, new: str) -> bool:
    """Whether `new` is on `old`'s site, give or take "www." and a move to https."""
    before, after = urlsplit(old), urlsplit(new)
    hosts = {(url.hostname or "").removeprefix("www.") for url in (before, after)}
    if before.scheme == after.scheme:
        return len(hosts) == 1 and before.port == after.port
    return len(hosts) == 1 and after.scheme == "https"


class Scope:
    """A seed's origins, under its folder, within its patterns and depth."""

    def __init__(self, seed: Seed) -> None:
        self._seed = seed
        self._include = compile_patterns(seed.rules.include)
        self._exclude = compile_patterns(seed.rules.exclude)
        path = urlsplit(seed.url).path
        parent, _, last = path.rpartition("/")
        self._stem = parent if not last or _FILE.search(last) else path

    @property
    def folder(self) -> str:
        return f"{self._seed.origins[-1]}{self._stem}/"

    def refusal(self, url: str, depth: int) -> Refusal | None:
        site = origin(url)
        path = url[len(site) :].partition("?")[0]
        if site not in self._seed.origins or not f"{path}/".startswith(f"{self._stem}/"):
            return OUT_OF_SCOPE
        if depth == 0:  # the seed itself, perhaps redirected: the crawl has no other way in
            return None
        return self._by_pattern(url) or _by_ending(path) or self._by_depth(depth)

    def _by_pattern(self, url: str) -> Refusal | None:
        if not (self._include or self._exclude):
            return None
        readable = unquote(url)
        for pattern in self._exclude:
            if pattern.search(url) or pattern.search(readable):
                return Refusal("excluded", pattern.pattern)
        if self._include and not any(p.search(url) or p.search(readable) for p in self._include):
            return Refusal("not included")
        return None

    def _by_depth(self, depth: int) -> Refusal | None:
        limit = self._seed.rules.max_depth
        return Refusal(TOO_DEEP, f"max_depth is {limit}") if depth > limit else None


def _by_ending(path: str) -> Refusal | None:
    ending = path.rpartition(".")[2].lower()
    return Refusal("not HTML", f"it ends in .{ending}") if ending in _NOT_PAGES else None
