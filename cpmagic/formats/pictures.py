"""Drawing squares, for `solve -o` and for sheets of puzzles."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cpmagic.support.files import PathLike, replacing
from cpmagic.support.plotting import plot_format

MAX_PICTURE_ORDER = 100

_INK, _SHADE = "#1a1a1a", "#dbe7f3"
_DIGIT_WIDTH = 0.7  # of a bold digit, as a share of the type size
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "cpmagic",
    "pdf.fonttype": 42,
}
UNDATED: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def picture_style() -> Iterator[None]:
    """Settings under which text stays text, and a figure saved with `UNDATED` has the same bytes each time."""
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE]):
        yield


@contextmanager
def picture(path: PathLike, inches: tuple[float, float]) -> Iterator[Any]:
    """An empty matplotlib figure that is saved to `path` when the block ends."""
    format = plot_format(path)
    from matplotlib.figure import Figure

    with picture_style():
        figure = Figure(figsize=inches)
        yield figure
        with replacing(path) as stream:
            figure.savefig(stream, format=format, dpi=150, metadata=UNDATED[format])


def draw_grid(axes: Any, texts: Sequence[Sequence[str]], marked: ArrayLike) -> None:
    """Fills the axes with a grid whose marked cells are bold and shaded.

    The type is sized to the axes, so they must be in their final place.
    """
    from matplotlib.patches import Rectangle

    order, marked = len(texts), np.asarray(marked)
    axes.set(xlim=(0, order), ylim=(order, 0), aspect="equal")
    axes.set_axis_off()
    cell_points = min(axes.bbox.width, axes.bbox.height) / axes.figure.dpi * 72 / order
    longest = max(2, *(len(text) for row in texts for text in row))
    size = cell_points * min(0.42, 0.8 / (longest * _DIGIT_WIDTH))
    for (row, column), is_marked in np.ndenumerate(marked):
        if is_marked:
            axes.add_patch(Rectangle((column, row), 1, 1, facecolor=_SHADE, linewidth=0))
        if text := texts[row][column].replace("-", "−"):
            font = {"size": size, "weight": "bold" if is_marked else "normal", "color": _INK}
            axes.text(column + 0.5, row + 0.5, text, font, ha="center", va="center_baseline")
    stroke = min(1.0, cell_points / 50)
    axes.hlines(range(1, order), 0, order, _INK, linewidth=stroke)
    axes.vlines(range(1, order), 0, order, _INK, linewidth=stroke)
    axes.add_patch(
        Rectangle((0, 0), order, order, fill=False, color=_INK, linewidth=2.5 * stroke, clip_on=False)
    )


def write_picture(texts: Sequence[Sequence[str]], marked: ArrayLike, path: PathLike) -> None:
    """One grid as a whole picture."""
    side = min(20, 2 + 0.45 * len(texts))
    with picture(path, (side, side)) as figure:
        draw_grid(figure.add_axes((0.03, 0.03, 0.94, 0.94)), texts, marked)
