"""The one look of every plot: readable at a glance and without colour."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cpmagic.support.errors import import_extra, unknown
from cpmagic.support.files import PathLike, replacing

FORMATS = ("png", "svg", "pdf")
_COLOURS = ("#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "os^Dv*PX<>"
_DASHES = ("-", "--", "-.", ":")
_STYLE = {
    "text.parse_math": False,  # a title with dollar signs is the user's text, not TeX
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "legend.frameon": False,
    "savefig.dpi": 130,
}


def plot_format(path: PathLike) -> str:
    """The picture format for `path`. Call it before long work, so that a bad name fails early."""
    import_extra("matplotlib", "plot")
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FORMATS:
        raise unknown("picture format", suffix, FORMATS)
    return suffix


def line_style(index: int) -> dict[str, Any]:
    """Colour, marker and dash for a plot's `index`-th line; any one of them tells neighbours apart."""
    cycles = {"color": _COLOURS, "marker": _MARKERS, "linestyle": _DASHES}
    return {key: cycle[index % len(cycle)] for key, cycle in cycles.items()}


def log_scale(axis: Any) -> None:
    """Make an x or y axis logarithmic, with plain labels in place of matplotlib's TeX ones."""
    from matplotlib import ticker

    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_formatter(ticker.FuncFormatter(lambda v, _: f"{v:,.0f}" if 1 <= v < 1e10 else f"{v:g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


@contextmanager
def figure(path: PathLike | None, size: tuple[float, float] = (7.5, 4.5)) -> Iterator[Any]:
    """A matplotlib figure that is saved to `path`, if there is one, when the block ends."""
    import_extra("matplotlib", "plot")
    import matplotlib.style
    from matplotlib.figure import Figure

    with matplotlib.style.context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the picture shows a box in its place
        drawing = Figure(figsize=size, layout="constrained")
        yield drawing
        if path is None:
            drawing.draw_without_rendering()  # ticks are made late, and must have this style too
            return
        picture = plot_format(path)
        with replacing(path) as stream:
            drawing.savefig(stream, format=picture)
