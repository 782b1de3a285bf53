"""From a TOML file to each stage's settings. A mistake is named, with what was probably meant."""

import tomllib
from collections.abc import Iterable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from crawler.settings import CrawlSettings
from indexer.settings import IndexSettings
from orbcore.errors import SettingsError
from orbseek.config.push import PushSettings
from orbseek.config.rebuild import RebuildSettings
from orbseek.web.settings import ServeSettings
from ranker.settings import RankSettings
from searcher.settings import SearchSettings

SECTIONS: dict[str, type] = {
    "crawl": CrawlSettings,
    "index": IndexSettings,
    "rank": RankSettings,
    "search": SearchSettings,
    "rebuild": RebuildSettings,
    "serve": ServeSettings,
    "push": PushSettings,
}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def read(path: Path) -> dict[str, Any]:
    """The settings of each section that has any, and the path under "data"."""
    found = {}
    for key, value in _parsed(path).items():
        if key == "data":
            if not isinstance(value, str):
                raise SettingsError(f"{path}: data must be a path in quotes, not {value!r}.")
            found[key] = _beside(path, value)
        elif key not in SECTIONS:
            raise _unknown(path, key)
        elif not isinstance(value, dict):
            raise SettingsError(f"{path}: {key} must be a section, written [{key}], not {value!r}.")
        elif value:
            found[key] = _section(path, key, value, SECTIONS[key])
    return found


def _beside(config: Path, named: str) -> Path:
    return config.parent.absolute() / Path(named).expanduser()


def _parsed(path: Path) -> dict[str, Any]:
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
    known = {setting.name: setting for setting in fields(kind)}
    for key in table:
        if key not in known:
            raise _unknown(path, key, name, known)
    return kind(**{key: _value(path, f"{name}.{key}", known[key], table[key]) for key in table})


def _value(path: Path, name: str, setting: Field[Any], value: Any) -> Any:
    each = setting.metadata["each"]
    if each is None:
        value = _checked(f"{path}: {name}", setting, value)
        if not (setting.metadata["path"] and value):
            return value
        file = _beside(path, value)
        return str(file) if setting.metadata["path"] is True or file.exists() else value
    if each is tuple and isinstance(value, dict):
        return {key: _texts(f'{path}: {name}."{key}"', one) for key, one in value.items()}
    is_plain = each in (str, tuple, object)
    form = each if is_plain else dict
    if not isinstance(value, dict) or not all(isinstance(one, form) for one in value.values()):
        example = f'[{name}] and then "key" = "value"' if is_plain else f'[{name}."key"]'
        raise SettingsError(f"{path}: {name} must be a table, written {example}")
    if is_plain:
        return value
    return {key: _section(path, f'{name}."{key}"', one, each) for key, one in value.items()}


def _checked(where: str, setting: Field[Any], value: Any) -> Any:
    kind, rules = type(setting.default), setting.metadata
    if rules.get("nested"):
        if not (isinstance(value, list) and all(isinstance(one, list) for one in value)):
            raise SettingsError(f'{where} must be a list of lists, like [["a", "b"], ["c", "d"]].')
        return tuple(_texts(where, one) for one in value)
    if kind is tuple:
        return _texts(where, value)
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


def _texts(where: str, value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise SettingsError(f'{where} must be a list of text, like ["a", "b"], not {value!r}.')
    return tuple(items)


def _unknown(path: Path, key: str, section: str = "", own: Iterable[str] = ()) -> SettingsError:
    homes = dict.fromkeys(("data", *SECTIONS), "")
    homes |= {setting.name: name for name, kind in SECTIONS.items() for setting in fields(kind)}
    homes |= dict.fromkeys(own, section)
    nearest = _nearest(key.lower(), homes)
    home = homes[nearest]
    place = "" if home == section else f", under [{home}]" if home else ", above all sections"
    full = f"{section}.{key}" if section else key
    return SettingsError(f"{path}: {full} is not a setting. Did you mean {nearest}{place}?")


def _nearest(name: str, names: Iterable[str]) -> str:
    from difflib import get_close_matches

    return get_close_matches(name, list(names), n=1, cutoff=0)[0]
