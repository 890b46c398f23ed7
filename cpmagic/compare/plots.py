"""Pictures of a race, and of a count by one cell."""

import math
import textwrap
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from cpmagic.compare.results import Race, Record, Standing, grouped
from cpmagic.compare.tables import count_text, heading, outcome
from cpmagic.problem import Cell
from cpmagic.result import Count
from cpmagic.support.errors import InputError
from cpmagic.support.files import PathLike
from cpmagic.support.plotting import figure, line_style, log_scale

_SOLID = {"color": "#3b6ea5", "edgecolor": "#3b6ea5"}
_HATCHED = {"color": "white", "edgecolor": "#555555", "hatch": "////"}
_LEAST = 1e-6  # a logarithmic axis has no zero


def plot(race: Race, path: PathLike) -> None:
    """Draw bars for one problem, time against order for a range of orders, or else a cactus plot."""
    if not race.runs:
        raise InputError("there is no run to draw")
    problems = grouped(race.runs, "problem")
    by_order = all(name.startswith("order ") for name in problems) and len(problems) == len(
        grouped(race.runs, "order")
    )
    height = 1.5 + 0.36 * len(race.standings) if len(problems) == 1 else max(4.5, 0.25 * len(race.standings))
    with figure(path, (8, min(height, 100))) as drawing:
        axes = drawing.subplots()
        (_bars if len(problems) == 1 else _orders if by_order else _cactus)(axes, race)
        warning = "\nThe answers DISAGREE" * (not race.agree)
        drawing.suptitle(textwrap.fill(heading(race), 85) + warning, fontsize=11)


def _label(row: Standing) -> str:
    return textwrap.fill(row.strategy, 45) + " (disputed)" * row.disputed


def _tick_time(seconds: float) -> str:
    return f"{seconds * 1000:g} ms" if seconds < 0.99 else f"{seconds:,.0f} s"


def _log_axis(axis: Any, low: float, high: float, text: Callable[[float], str]) -> None:
    from matplotlib.ticker import LogLocator

    log_scale(axis)
    axis.axes.set(**{f"{axis.axis_name}lim": (low, high)})
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
    axis.set_major_formatter(lambda value, _: text(value))


def _bars(axes: Any, race: Race) -> None:
    groups = grouped(race.runs, "strategy")
    rows = [row for row in race.standings if any(run.status != "unsupported" for run in groups[row.strategy])]
    by_rate = any(row.squares_per_second and not row.solved for row in rows)
    values = [(row.squares_per_second or 0) if by_rate else min(row.median, race.time_limit) for row in rows]
    shown = [value for value in values if value > 0] or [1]
    left = 10 ** math.floor(math.log10(min(shown) / 2))
    right = max(shown)
    for place, (row, value) in enumerate(zip(rows, values, strict=True)):
        finished, text = row.median < math.inf, outcome(groups[row.strategy])
        end = value = max(value, left) if finished or text == "timeout" else left
        axes.barh(place, value - left, left=left, height=0.62, **(_SOLID if finished else _HATCHED))
        if by_rate and row.squares_per_second is not None:
            text = count_text(row.squares_per_second) + f", done in {text}" * finished
        elif finished and row.runs > 1:
            end = min(row.slowest, race.time_limit)
            axes.plot([max(row.fastest, left), end], [place, place], color="black", marker="|", linewidth=1)
        right = max(right, end)
        axes.annotate(text, (end, place), xytext=(5, 0), textcoords="offset points", va="center", fontsize=9)
    _log_axis(axes.xaxis, left, right * (right / left) ** 0.25, count_text if by_rate else _tick_time)
    axes.set_yticks(range(len(rows)), map(_label, rows))
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    spread = " (median and range)" * any(row.runs > 1 for row in rows)
    unit = "squares a second: longer is better" if by_rate else f"time{spread}: shorter is better"
    axes.set_xlabel(unit + "; hatched did not finish" * any(row.median == math.inf for row in rows))


def _medians(race: Race) -> Iterator[tuple[dict[str, Any], list[tuple[Record, float]]]]:
    """Each strategy's line style, and its median time on each problem."""
    groups = grouped(race.runs, "strategy")
    for index, row in enumerate(race.standings):
        problems = grouped(groups[row.strategy], "problem").values()
        times = [(runs[0], max(_LEAST, median(run.finish_time for run in runs))) for runs in problems]
        unseen = " (none finished)" * all(time == math.inf for _, time in times)
        yield (
            line_style(index) | {"label": _label(row) + unseen, "markersize": 5, "markerfacecolor": "white"},
            times,
        )


def _orders(axes: Any, race: Race) -> None:
    for style, times in _medians(race):
        points = sorted((run.order, time if time < math.inf else math.nan) for run, time in times)
        axes.plot(*zip(*points, strict=True), **style)
    orders = grouped(race.runs, "order")
    _finish_lines(axes, race, "order (a line breaks off where runs did not finish)", min(orders), max(orders))


def _cactus(axes: Any, race: Race) -> None:
    for style, times in _medians(race):
        solved = sorted(time for _, time in times if time < math.inf)
        axes.plot(range(1, len(solved) + 1), solved, **style)
    label = "problems solved within that time each: lower and further right is better"
    _finish_lines(axes, race, label, 1, len(grouped(race.runs, "problem")))


def _finish_lines(axes: Any, race: Race, label: str, first: int, last: int) -> None:
    axes.axhline(race.time_limit, color="#777777", linewidth=1)
    where = {"xycoords": ("axes fraction", "data"), "xytext": (4, 3), "textcoords": "offset points"}
    axes.annotate("time limit", (0, race.time_limit), color="#555555", fontsize=9, **where)
    quickest = min(race.time_limit, *(run.finish_time for run in race.runs))
    _log_axis(axes.yaxis, max(quickest, _LEAST) / 1.5, race.time_limit * 1.8, _tick_time)
    axes.set(xlabel=label, ylabel="time (median of the seeds)", xlim=(first - 0.4, max(first, last) + 0.4))
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9, handlelength=3.5)


def plot_by(count: Count, cell: Cell, path: PathLike) -> None:
    """Draw the squares for each number in the 0-based cell that `count` was split by."""
    if count.by is None:
        raise InputError("this count was not made by a cell")
    numbers, squares = list(count.by), [float(each) for each in count.by.values()]
    with figure(path) as drawing:
        axes = drawing.subplots()
        if len(numbers) <= 60:  # one labelled bar a number, however far apart they are
            axes.bar(range(len(numbers)), squares, **(_SOLID if count.complete else _HATCHED))
            crowded = sum(len(str(number)) + 1 for number in numbers) > 80
            axes.set_xticks(range(len(numbers)), map(str, numbers), rotation=90 * crowded, fontsize=9)
        else:
            axes.vlines(numbers, 0, squares, color=_SOLID["color"])
        axes.grid(False, axis="x")
        axes.set_ylim(0, max(squares, default=1) * 1.05)
        axes.yaxis.get_major_locator().set_params(integer=True)
        axes.yaxis.set_major_formatter(lambda value, _: count_text(max(value, 0)))
        title = (
            f"{count.squares:,} squares"
            if count.complete
            else f"At least {count.squares:,} squares (incomplete)"
        )
        axes.set(title=title, xlabel=f"number at row {cell[0] + 1}, column {cell[1] + 1}", ylabel="squares")
