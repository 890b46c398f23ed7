"""A picture of how a search grew."""

from cpmagic.cube.results import Doubling, Exploration
from cpmagic.support.files import PathLike
from cpmagic.support.plotting import figure, line_style, log_scale


def plot(result: Exploration | Doubling, path: PathLike) -> None:
    """Draw the states at each distance, or after each round, as a PNG, SVG or PDF file."""
    if isinstance(result, Doubling):
        across, lines = "round", {"in the set": result.rounds}
    else:
        across, lines = "distance", {"at this distance": result.depths, "within it": result.totals}
    with figure(path) as drawing:
        axes = drawing.subplots()
        for index, (label, counts) in enumerate(lines.items()):
            axes.plot(counts, label=label, **line_style(index))
        log_scale(axes.yaxis)
        axes.locator_params(axis="x", integer=True)
        axes.set(
            xlabel=across, ylabel="states", title=f"{result.group}: {result.order:,} states\n{result.steps}"
        )
        axes.legend()
