"""The seeds that the config and its files list."""

import re
from os import PathLike
from pathlib import Path

from crawler.credentials import read_lines
from crawler.settings import CrawlSettings
from crawler.urls import seed_url
from orbcore.errors import SettingsError

# One word, which begins as a URL or a host does. So a heading is not taken for a host.
_ONE_SEED = re.compile(r"(?=\w+://|localhost|[^/]+[.:]\w)[^\s\"]*[^\s\",;]")


def read_seeds_file(path: str | PathLike[str]) -> tuple[str, ...]:
    found = []
    for number, line in enumerate(read_lines(Path(path), "seeds"), 1):
        if line := re.sub(r"(^|\s)#.*", "", line).strip():
            try:
                seed_url(line)
                if not _ONE_SEED.fullmatch(line) or re.search(r"^[^?]*[,;]https?:", line):
                    raise SettingsError("this is not one URL.")
            except SettingsError as error:
                raise SettingsError(
                    f"{path}, line {number}: {error} Put one on each line, and # before all else."
                ) from None
            found.append(line)
    if not found:
        raise SettingsError(f"{path} holds no seeds. Put one URL on each line.")
    return tuple(found)


def configured(settings: CrawlSettings) -> tuple[str, ...]:
    return (*settings.seeds, *(read_seeds_file(settings.seeds_file) if settings.seeds_file else ()))
