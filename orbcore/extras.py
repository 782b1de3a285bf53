"""What to say when a feature's optional dependencies, its extra, are not installed."""

import shlex
import sys
from pathlib import Path


def missing_extra(feature: str, extra: str) -> str:
    return (
        f'{feature} needs the {extra} extra. In orbseek\'s clone, run: {_installer()} ".[{extra}]"'
    )


def _installer() -> str:
    """The command that installs into this environment. The `pip` on the PATH may be another's."""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return "pipx install --force"
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return "uv tool install --force"
    return f"{shlex.quote(sys.executable)} -m pip install"
