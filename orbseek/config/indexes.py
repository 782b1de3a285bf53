"""Named indexes: data folders in the user's own data directory."""

import re
from pathlib import Path

from platformdirs import user_data_path

from orbcore.errors import DataError, SettingsError
from orbcore.store.folder import DataFolder

_NAME = re.compile(r"\w[\w.-]{0,63}")


def folder_of(name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise SettingsError(
            f"{name!r} cannot name an index. Use up to 64 letters, digits, dots, dashes and "
            "underscores, starting with a letter or digit. For a folder, use --data."
        )
    return _home() / name


def named_folders() -> list[Path]:
    folders = (path for path in _home().glob("*") if _NAME.fullmatch(path.name))
    return sorted(path for path in folders if DataFolder(path).is_ours())


def require_if_named(folder: DataFolder) -> None:
    if folder.path.parent == _home() and not folder.path.exists():
        names = ", ".join(path.name for path in named_folders()) or "none"
        raise DataError(
            f"There is no index named {folder.path.name}. You have: {names}. "
            f"Make it with: orbseek run --index {folder.path.name} URL"
        )


def short_names(folders: list[Path]) -> list[str]:
    """Each folder's own name, after as many of its parents' as tell it from the others."""

    def name(folder: Path) -> str:
        others = [other.parts for other in folders if other != folder]
        tails = (folder.parts[-size:] for size in range(1, len(folder.parts) + 1))
        return str(Path(*next(t for t in tails if all(o[-len(t) :] != t for o in others))))

    return list(map(name, folders))


def _home() -> Path:
    return user_data_path("orbseek") / "indexes"
