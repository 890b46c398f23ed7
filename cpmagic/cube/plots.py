"""A picture of how a search grew."""

from collections.abc import Mapping, Sequence
from typing import Any

from cpmagic.cube.results import Doubling, Exploration
from cpmagic.support.files import PathLike
from cpmagic.support.plotting import figure, line_style, log_scale


def plot(
    result: Exploration | Doubling,
    path: PathLike | None = None,
    beside: Mapping[str, Sequence[float]] | None = None,
) -> Any:
    """Draw the states at each depth, or after each round, and return the matplotlib figure.

    It is saved if there is a `path`. `beside` holds other searches' sizes at each depth, by their labels.
    """
    lines: dict[str, Sequence[float]]
    if isinstance(result, Doubling):
        across, lines = "round", {"in the set": result.rounds}
    else:
        across = "depth"
        lines = {"at this depth": result.depths, "within it": result.totals, "stored": result.stored}
    with figure(path) as drawing:
        axes = drawing.subplots()
        for index, (label, counts) in enumerate({**lines, **(beside or {})}.items()):
            axes.plot(counts, label=label, **line_style(index))
        log_scale(axes.yaxis)
        axes.locator_params(axis="x", integer=True)
        title = f"{result.group}: {result.order:,} states\n{result.steps}"
        axes.set(xlabel=across, ylabel="states or nodes" if beside else "states", title=title)
        axes.legend()
    return drawing
