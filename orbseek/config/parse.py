"""From a TOML file to each stage's settings. A mistake is named, with what was probably meant."""

import sys
import tomllib
from collections.abc import Iterable
from dataclasses import Field, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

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

Texts = tuple[str, ...]
_KINDS: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    Texts: 'a list of text, like ["a", "b"]',
    tuple[Texts, ...]: 'a list of lists of text, like [["a", "b"], ["c", "d"]]',
}
_TABLES: dict[type, Any] = {str: dict[str, str], tuple: dict[str, Any], object: dict[str, Any]}
_NOT_NAN = Annotated[float, msgspec.Meta(ge=-sys.float_info.max)]


def read(path: Path) -> dict[str, Any]:
    """The settings of each section that has any, and the path under "data"."""
    found = {}
    for key, value in _parsed(path).items():
        if key == "data":
            found[key] = _beside(path, _converted(f"{path}: data", value, str))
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
    where, rules = f"{path}: {name}", setting.metadata
    if rules["each"]:
        return _table(path, name, rules["each"], value)
    value = _converted(where, value, setting.type)
    if rules["choices"] and (value := value.lower()) not in rules["choices"]:
        raise SettingsError(
            f"{where} cannot be {value!r}. Did you mean {_nearest(value, rules['choices'])!r}? "
            f"It is one of: {', '.join(rules['choices'])}."
        )
    if rules["least"] is not None and value < rules["least"]:
        raise SettingsError(f"{where} must be at least {rules['least']}, not {value}.")
    if rules["most"] is not None and value > rules["most"]:
        raise SettingsError(f"{where} must be at most {rules['most']}, not {value}.")
    if rules["path"] and value:
        file = _beside(path, value)
        return str(file) if rules["path"] is True or file.exists() else value
    return value


def _table(path: Path, name: str, each: type, value: Any) -> dict[str, Any]:
    """No error here quotes a value, which may be a credential."""
    is_nested = is_dataclass(each)
    try:
        table = msgspec.convert(value, _TABLES.get(each, dict[str, dict[str, Any]]))
    except msgspec.ValidationError:
        example = f'[{name}."key"]' if is_nested else f'[{name}] and then "key" = "value"'
        raise SettingsError(f"{path}: {name} must be a table, written {example}") from None
    if is_nested:
        return {key: _section(path, f'{name}."{key}"', table[key], each) for key in table}
    if each is tuple:
        return {key: _converted(f'{path}: {name}."{key}"', table[key], Texts) for key in table}
    return dict(table)


def _converted(where: str, value: Any, kind: Any) -> Any:
    """Where a list of text is wanted, one text will do."""
    given = [value] if kind == Texts and isinstance(value, str) else value
    try:
        return msgspec.convert(given, _NOT_NAN if kind is float else kind)
    except msgspec.ValidationError:
        raise SettingsError(f"{where} must be {_KINDS[kind]}, not {value!r}.") from None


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
