"""Finds the config file and the data folder.

`parse` fills each stage's settings from TOML, and `template` writes them out for `orbseek init`.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import overload

from platformdirs import user_config_path

from crawler.settings import CrawlSettings
from indexer.settings import IndexSettings
from orbcore.store.folder import DataFolder
from orbseek.config.indexes import folder_of, named_folders, require_if_named
from orbseek.config.parse import read
from orbseek.config.push import PushSettings
from orbseek.config.rebuild import RebuildSettings
from orbseek.web.settings import ServeSettings
from ranker.settings import RankSettings
from searcher.settings import SearchSettings

NAME = "orbseek.toml"
DEFAULT_DATA = "orbseek-data"

# What the calls of the Python API take.
File = str | os.PathLike[str]
Location = File | None
Several = str | Sequence[str]


@dataclass(frozen=True)
class Config:
    folder: DataFolder
    path: Path | None = None  # of the file that it came from
    crawl: CrawlSettings = field(default_factory=CrawlSettings)
    index: IndexSettings = field(default_factory=IndexSettings)
    rank: RankSettings = field(default_factory=RankSettings)
    rebuild: RebuildSettings = field(default_factory=RebuildSettings)
    serve: ServeSettings = field(default_factory=ServeSettings)
    push: PushSettings = field(default_factory=PushSettings)
    search: SearchSettings | None = None  # with none, an index is searched as it was built to be


def load(data: Location = None, config: Location = None) -> Config:
    path = _find(config)
    sections = read(path) if path else {}
    own = sections.pop("data", None)
    file = path.absolute() if path and path.is_file() else None
    place = data or os.environ.get("ORBSEEK_DATA") or own or DEFAULT_DATA
    folder = DataFolder(place, path if path == Path(os.devnull) else file)
    return Config(folder, file, **sections)


def load_all(
    data: Location | Sequence[File] = None,
    index: Several = (),
    config: Location = None,
    or_named: bool = False,
) -> list[Config]:
    """For the calls that take several data folders and named indexes. With `or_named`, all the
    named indexes stand in for a default folder that does not exist."""
    places = [data] if isinstance(data, str | os.PathLike) else list(data or ())
    places += map(folder_of, several(index))
    if not places:
        own = load(None, config)
        is_missing = (
            own.folder.path == Path(DEFAULT_DATA).absolute() and not own.folder.path.exists()
        )
        if or_named and is_missing:
            places += [path for path in named_folders() if DataFolder(path).live.exists()]
        if not places:
            return [own]
    configs = [load(place, config) for place in places]
    for one in configs:
        require_if_named(one.folder)
    return list({one.folder.path.resolve(): one for one in configs}.values())


def _find(given: Location) -> Path | None:
    if named := given or os.environ.get("ORBSEEK_CONFIG"):
        return Path(named).expanduser()
    return next(filter(Path.is_file, [Path(NAME), user_config_path("orbseek") / NAME]), None)


@overload
def several(given: Several) -> tuple[str, ...]: ...
@overload
def several(given: None) -> None: ...
def several(given: Several | None) -> tuple[str, ...] | None:
    """Wherever the Python API takes a list of strings, one string will do."""
    if given is None:
        return None
    return (given,) if isinstance(given, str) else tuple(given)
