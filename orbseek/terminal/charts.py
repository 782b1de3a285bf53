"""Tables and curves, in the terminal or as a picture."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from math import log10
from pathlib import Path
from typing import NamedTuple

from orbcore.errors import SettingsError
from orbcore.extras import missing_extra
from orbcore.text import printable
from orbseek.terminal.output import BOLD, styled

MARKERS = "ox+"
MAX_WIDTH, HEIGHT = 72, 16


class Chart(NamedTuple):
    x: str
    y: str
    curves: Mapping[str, Sequence[tuple[float, float]]]
    logarithmic: bool = False  # otherwise both axes run from 0 to 1
    band: tuple[float, float] | None = None  # a stretch of x to mark


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers stand to the right, and fractions have four places."""
    from wcwidth import ljust, rjust, width

    body = list(rows)
    texts = [list(header), *([_cell(value) for value in row] for row in body)]
    widths = [max(map(width, column)) for column in zip(*texts, strict=True)]
    pads = [ljust if isinstance(value, str) else rjust for value in (body or texts)[0]]
    for number, row in enumerate(texts):
        padded = (pad(text, size) for pad, text, size in zip(pads, row, widths, strict=True))
        line = "  ".join(padded).rstrip()
        print(line if number else styled(line, BOLD))


class Figure(NamedTuple):
    """A number in a format of its own."""

    value: float
    format: str


def _cell(value: object) -> str:
    if isinstance(value, Figure):
        return format(*value)
    if isinstance(value, int | float):
        return format(value, ".4f" if isinstance(value, float) else ",")
    return printable(str(value))


def draw(chart: Chart) -> None:
    from plotext import figure, terminal  # type: ignore[import-untyped]

    terminal.limit(False, False)
    figure.clear()
    figure.plot_size(max(min(shutil.get_terminal_size().columns, MAX_WIDTH), 30), HEIGHT)
    scaled = log10 if chart.logarithmic else float
    for marker, points in zip(MARKERS, chart.curves.values(), strict=False):
        columns = (list(map(scaled, column)) for column in zip(*points, strict=True))
        figure.draw(figure.signal(*columns, marker=marker).lines())
    for edge in chart.band or ():
        figure.line(scaled(edge), orientation="vertical")
    for axis, name in enumerate("xy"):
        ticks, top = [step / 5 for step in range(6)], 1.0
        if chart.logarithmic:
            top = max(10, *(point[axis] for points in chart.curves.values() for point in points))
            ticks = [10**power for power in range(int(log10(top)) + 1)]
        figure.ruler(name).lim(0, scaled(top))
        figure.ruler(name).ticks(list(map(scaled, ticks)), [f"{tick:,}" for tick in ticks])
    names = zip(MARKERS, chart.curves, strict=False) if len(chart.curves) > 1 else ()
    legend = (f"({marker}) {printable(name)}" for marker, name in names)
    print(f"{chart.y} by {chart.x.lower()}", *legend, sep="  ")
    print("\n".join(map(str.rstrip, figure.build().string(colorless=True).rstrip().splitlines())))


def require_picture(path: Path) -> None:
    """Fail before the work, rather than after it."""
    from importlib.util import find_spec

    if path.suffix.lower() not in (".png", ".svg") or not path.absolute().parent.is_dir():
        raise SettingsError(
            f"--plot needs a .png or .svg file in a folder that exists, not {path}."
        )
    if not find_spec("matplotlib"):
        raise SettingsError(missing_extra("--plot", "plot"))


def save(charts: Sequence[Chart], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((5 * len(charts), 4), layout="constrained")
    for place, chart in enumerate(charts, 1):
        axes = figure.add_subplot(1, len(charts), place, xlabel=chart.x, ylabel=chart.y)
        for name, points in chart.curves.items():
            label = printable(name).replace("$", r"\$")
            axes.plot(*zip(*points, strict=True), "-" if chart.logarithmic else "o-", label=label)
        if chart.band:
            axes.axvspan(*chart.band, alpha=0.15, label="significant words")
        axes.set(**{"xscale": "log", "yscale": "log"} if chart.logarithmic else {"ylim": (0, 1.02)})
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=150)
