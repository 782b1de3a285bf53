"""How a stage declares a setting: its default, help and limits stand in one place."""

from collections.abc import Sequence
from dataclasses import field
from typing import Literal


def setting[T](
    default: T,
    help: str,
    *,
    least: float | None = None,
    most: float | None = None,
    choices: Sequence[str] = (),
    path: bool | Literal["if found"] = False,  # relative to the config file
) -> T:
    """A dataclass field that the config loader checks and `orbseek init` documents."""
    limits = {"least": least, "most": most, "choices": choices, "path": path, "each": None}
    return field(default=default, metadata={"help": help, **limits})


def table[T](each: type[T], help: str, example: str) -> dict[str, T]:
    """A field that maps names of the user's choosing to text, lists of text (`tuple`),
    dataclasses of settings, or any `object`."""
    return field(default_factory=dict, metadata={"help": help, "each": each, "example": example})
