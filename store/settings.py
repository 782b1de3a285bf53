"""How a stage declares a setting: its default, help and limits stand in one place."""

from collections.abc import Sequence
from dataclasses import field
from typing import TypeVar

T = TypeVar("T")


def setting(
    default: T,
    help: str,
    *,
    least: float | None = None,
    most: float | None = None,
    choices: Sequence[str] = (),
) -> T:
    """A dataclass field that the config loader checks and `orbseek init` documents."""
    limits = {"least": least, "most": most, "choices": choices}
    return field(default=default, metadata={"help": help, **limits})
