"""Pictures of a race, and of a count by one cell."""

import math
import textwrap
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from cpmagic.compare.records import Record, grouped, paired_runs
from cpmagic.compare.results import Race, Standing, check_race
from cpmagic.compare.tables import contenders, heading, outcome
from cpmagic.problem import Cell
from cpmagic.result import Count
from cpmagic.support.errors import InputError, unknown
from cpmagic.support.files import PathLike
from cpmagic.support.plotting import figure, line_style, log_scale
from cpmagic.support.wording import count_text, plural

_BLUE, _GREY = "#3b6ea5", "#777777"
_SOLID = {"color": _BLUE, "edgecolor": _BLUE}
_HATCHED = {"color": "white", "edgecolor": "#555555", "hatch": "////"}
_BESIDE = {"textcoords": "offset points", "fontsize": 9}


def plot(race: Race, path: PathLike | None = None, kind: str | None = None) -> Any:
    """Draw a race, save the picture if there is a `path`, and return the matplotlib figure.

    `kind` is "bars", "orders", "cactus" or "scatter". The default is bars for one problem, orders for a
    range of orders, and otherwise cactus.
    """
    check_race(race)
    kind = kind or _fitting_kind(race)
    if kind not in _KINDS:
        raise unknown("kind of plot", kind, _KINDS)
    rows = len(contenders(race))
    if not rows:
        raise InputError("there is no run to draw")
    if kind == "scatter" and rows < 2:
        raise InputError("a scatter plot needs two strategies")
    sizes = {"bars": (8, 1.6 + 0.4 * rows), "scatter": (6, 6.2)}
    width, height = sizes.get(kind, (8, max(4.5, 0.25 * rows)))
    with figure(path, (width, min(height, 100))) as drawing:
        _KINDS[kind](drawing.subplots(), race)
        title = textwrap.fill(heading(race), round(10.5 * width))
        drawing.suptitle(title if race.agree else f"{title}\nThe answers DISAGREE", fontsize=11)
    return drawing


def _fitting_kind(race: Race) -> str:
    problems = race.by_problem
    if len(problems) == 1:
        return "bars"
    one_for_each_order = len(problems) == len(grouped(race.runs, "order"))
    return (
        "orders" if one_for_each_order and all(name.startswith("order ") for name in problems) else "cactus"
    )


def _label(row: Standing) -> str:
    return textwrap.fill(f"{row.strategy} (disputed)" if row.disputed else row.strategy, 45)


def _tick_time(seconds: float) -> str:
    return f"{seconds * 1000:g} ms" if seconds < 0.99 else f"{seconds:,.0f} s"


def _log_axis(axis: Any, low: float, high: float, text: Callable[[float], str]) -> None:
    from matplotlib.ticker import LogLocator

    log_scale(axis)
    axis.axes.set(**{f"{axis.axis_name}lim": (low, high)})
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
    axis.set_major_formatter(lambda value, _: text(value))


def _dots(axes: Any, race: Race) -> None:
    """A dot and a range for each strategy. A bar's length would mean nothing on a logarithmic axis."""
    rows = contenders(race)
    by_rate = any(row.squares_per_second and not row.solved for row in rows)
    drawn = []
    for place, row in enumerate(rows):
        runs, finished = race.runs_of(row.strategy), row.median < math.inf
        text = outcome(runs)
        if by_rate:
            values = [run.rate for run in runs if run.rate]
        elif row.solved or text == "timeout":
            values = [_capped(run.finish_time, race) for run in runs]
        else:
            values = []
        if not values:
            axes.annotate(text, (0.01, place), xycoords=("axes fraction", "data"), va="center", fontsize=9)
            continue
        low, middle, high = min(values), median(values), max(values)
        if by_rate:
            text = f"{count_text(middle)}, done in {text}" if finished else count_text(middle)
        elif 0 < row.solved < row.runs:
            text += f", {row.solved} of {row.runs} finished"
        if low < high:
            axes.plot([low, high], [place, place], color=_BLUE, marker="|", linewidth=1.2)
        axes.plot(middle, place, "o", color=_BLUE, markerfacecolor=_BLUE if finished else "white")
        axes.annotate(text, (high, place), xytext=(8, 0), va="center", **_BESIDE)
        drawn += [low, high]
    left, right = min(drawn, default=1) / 1.6, max(drawn, default=1) * 1.1
    _log_axis(axes.xaxis, left, right * (right / left) ** 0.25, count_text if by_rate else _tick_time)
    axes.set_yticks(range(len(rows)), map(_label, rows))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(False, axis="y")
    key = ["median and range"] if any(row.runs > 1 for row in rows) else []
    if any(row.median == math.inf for row in rows):
        key.append("a hollow dot did not finish")
    unit = "squares a CPU second: further right is better" if by_rate else "CPU time: further left is better"
    axes.set_xlabel(f"{unit}\n({'; '.join(key)})" if key else unit)


def _capped(seconds: float, race: Race) -> float:
    """What did not finish is drawn at the time limit."""
    return race.time_limit if seconds == math.inf else seconds


def _medians(runs: list[Record]) -> dict[str, float]:
    """The median time on each problem."""
    problems = grouped(runs, "problem")
    return {problem: median(run.finish_time for run in problems[problem]) for problem in problems}


def _lines(race: Race) -> Iterator[tuple[dict[str, Any], dict[str, float]]]:
    """Each strategy's line style, and its times."""
    for index, row in enumerate(contenders(race)):
        times, label = _medians(race.runs_of(row.strategy)), _label(row)
        if min(times.values()) == math.inf:
            label += " (none finished)"
        yield line_style(index) | {"label": label, "markersize": 5, "markerfacecolor": "white"}, times


def _orders(axes: Any, race: Race) -> None:
    orders = {problem: runs[0].order for problem, runs in race.by_problem.items()}
    for style, times in _lines(race):
        by_order: dict[int, list[float]] = {}
        for problem in sorted(times, key=orders.__getitem__):
            by_order.setdefault(orders[problem], []).append(times[problem])
        axes.plot(list(by_order), [median(each) for each in by_order.values()], **style)  # infinity is a gap
    label = "order (a line breaks off where runs did not finish)"
    _finish_lines(axes, race, label, min(orders.values()), max(orders.values()))


def _cactus(axes: Any, race: Race) -> None:
    def staircase(times: dict[str, float], **style: Any) -> None:
        solved = sorted(time for time in times.values() if time < math.inf)
        axes.plot(range(1, len(solved) + 1), solved, **style)

    for style, times in _lines(race):
        staircase(times, **style)
    if len(contenders(race)) > 1 and (best := race.virtual_best):
        staircase(_medians(race.best_runs), label=best.strategy, color="#cccccc", linewidth=5, zorder=1)
    label = "problems solved within that time each: lower and further right is better"
    _finish_lines(axes, race, label, 1, len(race.by_problem))


def _finish_lines(axes: Any, race: Race, label: str, first: int, last: int) -> None:
    axes.axhline(race.time_limit, color=_GREY, linewidth=1)
    where = {"xycoords": ("axes fraction", "data"), "xytext": (4, 3)}
    axes.annotate("time limit", (0, race.time_limit), color="#555555", **where, **_BESIDE)
    times = [_capped(run.finish_time, race) for run in race.runs]
    _log_axis(axes.yaxis, min(times) / 1.5, max(race.time_limit, *times) * 1.8, _tick_time)
    axes.set(xlabel=label, ylabel="median CPU time", xlim=(first - 0.4, last + 0.4))
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9, handlelength=3.5)


def _scatter(axes: Any, race: Race) -> None:
    """The two best strategies against each other: a point for each problem and seed."""
    across, up = contenders(race)[:2]
    pairs = paired_runs(race.runs_of(across.strategy), race.runs_of(up.strategy))
    points = {pair: [_capped(run.finish_time, race) for run in pair] for pair in pairs}
    times = [time for point in points.values() for time in point] or [race.time_limit]
    low, high = min(times) / 2, max(times) * 2
    axes.axline((low, low), (high, high), color=_GREY, linewidth=1)
    for finished, face in ((True, _BLUE), (False, "white")):
        chosen = [points[one, other] for one, other in pairs if (one.finished and other.finished) == finished]
        if chosen:
            axes.plot(*zip(*chosen, strict=True), "o", color=_BLUE, markerfacecolor=face, alpha=0.8)
    for axis, row in ((axes.xaxis, across), (axes.yaxis, up)):
        _log_axis(axis, low, high, _tick_time)
        axis.set_label_text(f"CPU time of {_label(row)}")
    in_corner = {"xycoords": "axes fraction", "color": "#555555"}
    axes.annotate(f"{_label(across)} is quicker", (0.03, 0.97), va="top", **in_corner)
    axes.annotate(f"{_label(up)} is quicker", (0.97, 0.03), ha="right", **in_corner)
    if not all(run.finished for pair in pairs for run in pair):
        axes.set_title("a hollow dot has a run that did not finish, drawn at the time limit", fontsize=9)
    axes.set_box_aspect(1)


_KINDS = {"bars": _dots, "orders": _orders, "cactus": _cactus, "scatter": _scatter}


def plot_by(count: Count, cell: Cell | str, path: PathLike) -> None:
    """Draw the squares for each number in the 0-based cell that `count` was split by, or each line sum "S"."""
    if count.by is None:
        raise InputError("this count was not made by a cell")
    numbers, squares = list(count.by), [float(each) for each in count.by.values()]
    with figure(path) as drawing:
        axes = drawing.subplots()
        if len(numbers) <= 60:  # one labelled bar a number, however far apart they are
            axes.bar(range(len(numbers)), squares, **(_SOLID if count.complete else _HATCHED))
            crowded = sum(len(str(number)) + 1 for number in numbers) > 80
            axes.set_xticks(range(len(numbers)), map(str, numbers), rotation=90 if crowded else 0, fontsize=9)
        else:
            axes.vlines([float(number) for number in numbers], 0, squares, color=_BLUE)
        axes.grid(False, axis="x")
        axes.set_ylim(0, max(squares, default=1) * 1.05)
        axes.yaxis.get_major_locator().set_params(integer=True)
        axes.yaxis.set_major_formatter(lambda value, _: count_text(max(value, 0)))
        title = plural(count.squares, "square")
        if not count.complete:
            title = f"At least {title} (incomplete)"
        across = "line sum" if isinstance(cell, str) else f"number at row {cell[0] + 1}, column {cell[1] + 1}"
        axes.set(title=title, xlabel=across, ylabel="squares")
