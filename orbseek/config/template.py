"""The commented config that `orbseek init` writes, made from the settings themselves."""

import json
import textwrap
from dataclasses import fields
from pathlib import Path
from typing import Any

from orbcore.errors import SettingsError
from orbseek.config.parse import SECTIONS

_TOP = """\
# orbseek's settings. Each is shown with its default: remove its "# " to change it.
# Paths are relative to this file.

## The data folder.
{data}
"""


def _template(data: str | None) -> str:
    lines = [_TOP.format(data=f"data = {_toml(data)}" if data else '# data = "orbseek-data"')]
    for name, section in SECTIONS.items():
        lines.append(f"\n[{name}]\n")
        # Tables come last, as each would take in the keys after it.
        for setting in sorted(fields(section), key=lambda one: bool(one.metadata["each"])):
            help = setting.metadata["help"]
            if choices := setting.metadata.get("choices"):
                help += f" One of: {', '.join(choices)}."
            lines += textwrap.wrap(help, 100, initial_indent="## ", subsequent_indent="## ")
            if setting.metadata["each"]:
                lines.append(textwrap.indent(setting.metadata["example"], "##   ") + "\n")
            else:
                lines.append(f"# {setting.name} = {_toml(setting.default)}\n")
    return "\n".join(lines)


def _toml(value: Any) -> str:
    return str(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def write_template(path: Path, data: Path | None = None) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(_template(str(data.absolute()) if data else None))
    except OSError as error:
        raise SettingsError(
            f"{path} was not written: {error.strerror}. Name another file with --config."
        ) from error
