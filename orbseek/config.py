"""Finds the config file and the data folder, and fills each stage's settings from TOML."""

import os
import tomllib
from collections.abc import Iterable
from dataclasses import Field, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from crawler.settings import CrawlSettings
from indexer.settings import IndexSettings
from orbseek.settings import RebuildSettings
from orbseek.web.settings import ServeSettings
from ranker.settings import RankSettings
from searcher.settings import SearchSettings
from store.errors import SettingsError
from store.folder import DataFolder

NAME = "orbseek.toml"
SECTIONS: dict[str, type] = {
    "crawl": CrawlSettings,
    "index": IndexSettings,
    "rank": RankSettings,
    "search": SearchSettings,
    "rebuild": RebuildSettings,
    "serve": ServeSettings,
}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}

Location = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Config:
    folder: DataFolder
    path: Path | None = None  # of the file that it came from
    crawl: CrawlSettings = field(default_factory=CrawlSettings)
    index: IndexSettings = field(default_factory=IndexSettings)
    rank: RankSettings = field(default_factory=RankSettings)
    rebuild: RebuildSettings = field(default_factory=RebuildSettings)
    serve: ServeSettings = field(default_factory=ServeSettings)
    search: SearchSettings | None = None  # with none, an index is searched as it was built to be


def load(data: Location = None, config: Location = None) -> Config:
    path = _find(config)
    table = _read(path) if path else {}
    path = path or Path(NAME)
    for key, value in table.items():
        if key not in ("data", *SECTIONS):
            raise _unknown(path, key, "", Config)
        if not isinstance(value, str if key == "data" else dict):
            kind = "a path in quotes" if key == "data" else f"a section, written [{key}]"
            raise SettingsError(f"{path}: {key} must be {kind}, not {value!r}.")
    own = path.parent / Path(table["data"]).expanduser() if "data" in table else None
    folder = DataFolder(data or os.environ.get("ORBSEEK_DATA") or own or "orbseek-data")
    sections = {
        name: _section(path, name, table[name], kind)
        for name, kind in SECTIONS.items()
        if table.get(name)
    }
    return Config(folder, path.absolute() if path.is_file() else None, **sections)


def _find(given: Location) -> Path | None:
    if named := given or os.environ.get("ORBSEEK_CONFIG"):
        return Path(named).expanduser()
    return next(filter(Path.is_file, [Path(NAME), user_config_path("orbseek") / NAME]), None)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(
            f"The config {path} cannot be read: {error.strerror}. `orbseek init` writes one."
        ) from error
    except UnicodeDecodeError as error:
        raise SettingsError(
            f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8."
        ) from error
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.") from error


def _section(path: Path, name: str, table: dict[str, Any], kind: type) -> Any:
    settings = kind()
    known = {setting.name: setting for setting in fields(settings)}
    for key in table:
        if key not in known:
            raise _unknown(path, key, name, kind)
    values = {key: _value(path, f"{name}.{key}", known[key], table[key]) for key in table}
    return replace(settings, **values)


def _value(path: Path, name: str, setting: Field[Any], value: Any) -> Any:
    each = setting.metadata["each"]
    if each is None:
        value = _checked(f"{path}: {name}", setting, value)
        if not (setting.metadata["path"] and value):
            return value
        file = path.parent.absolute() / Path(value).expanduser()
        return str(file) if setting.metadata["path"] is True or file.exists() else value
    form = str if each is str else dict
    if not isinstance(value, dict) or not all(isinstance(one, form) for one in value.values()):
        example = f'[{name}] and then "key" = "value"' if each is str else f'[{name}."key"]'
        raise SettingsError(f"{path}: {name} must be a table, written {example}")
    if each is str:
        return value
    return {key: _section(path, f'{name}."{key}"', one, each) for key, one in value.items()}


def _checked(where: str, setting: Field[Any], value: Any) -> Any:
    kind, rules = type(setting.default), setting.metadata
    if kind is tuple:
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise SettingsError(f'{where} must be a list of text, like ["a", "b"], not {value!r}.')
        return tuple(items)
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind or value != value:
        raise SettingsError(f"{where} must be {_KINDS[kind]}, not {value!r}.")
    if rules["choices"]:
        value = str(value).lower()
        if value not in rules["choices"]:
            raise SettingsError(
                f"{where} cannot be {value!r}. Did you mean {_nearest(value, rules['choices'])!r}? "
                f"It is one of: {', '.join(rules['choices'])}."
            )
    if rules["least"] is not None and value < rules["least"]:
        raise SettingsError(f"{where} must be at least {rules['least']}, not {value}.")
    if rules["most"] is not None and value > rules["most"]:
        raise SettingsError(f"{where} must be at most {rules['most']}, not {value}.")
    return value


def _unknown(path: Path, key: str, section: str, kind: type) -> SettingsError:
    homes = dict.fromkeys(("data", *SECTIONS), "")
    for name, other in [*SECTIONS.items(), *[(section, kind)] * bool(section)]:  # its own wins
        homes |= {setting.name: name for setting in fields(other)}
    nearest = _nearest(key.lower(), homes)
    home = homes[nearest]
    place = "" if home == section else f", under [{home}]" if home else ", above all sections"
    full = f"{section}.{key}" if section else key
    return SettingsError(f"{path}: {full} is not a setting. Did you mean {nearest}{place}?")


def _nearest(name: str, names: Iterable[str]) -> str:
    from difflib import get_close_matches

    return get_close_matches(name, list(names), n=1, cutoff=0)[0]
