"""Notices a user's own module that hides one of orbseek's top-level packages."""

from importlib.util import find_spec
from pathlib import Path

from orbcore.errors import SettingsError

PACKAGES = "crawler", "indexer", "ranker", "searcher"
_ROOT = Path(__file__).resolve().parent.parent


def require_own_packages() -> None:
    """It imports none of them, so the user's file is not run."""
    for name in PACKAGES:
        try:
            spec = find_spec(name)
        except ValueError:  # a module that was made by hand, and put in sys.modules
            spec = None
        if spec and spec.origin and Path(spec.origin).resolve() == _ROOT / name / "__init__.py":
            continue
        found = f"Another module named {name}"
        if spec and spec.origin:
            found = spec.origin.removesuffix("/__init__.py")
        raise SettingsError(
            f"{found} hides orbseek's own package {name!r}. "
            f"Rename it, for example to my_{name}, or move it out of Python's path."
        )
