"""A race's figures, as plain tables that a terminal, Markdown or LaTeX can show."""

import math
import os
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from cpmagic.compare.records import EFFORTS, SIZES, Record, grouped, typical
from cpmagic.compare.results import Race, Standing
from cpmagic.compare.significance import Interval, sampled_by
from cpmagic.support.wording import count_text, plural, seconds_text

DISPUTED = "!"  # in place of a rank

_ACROSS = 4  # strategies that fit across a page

_COSTS: dict[str, tuple[str, Callable[[float], str]]] = {
    "wall": ("seconds", seconds_text),
    "build": ("build_seconds", seconds_text),
    "first": ("first_seconds", seconds_text),
    "MB": ("peak_mb", count_text),
}
_SEARCH = {name: (name, count_text) for name in (*SIZES, *EFFORTS)}


class Table(NamedTuple):
    """Text throughout. The first `words` columns are aligned left, and the rest are figures."""

    headings: list[str]
    rows: list[list[str]]
    words: int = 1
    title: str = ""


def _table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> Table:
    """A table without the columns of figures that no row fills."""
    kept = [i for i in range(len(headings)) if i < words or any(row[i] for row in rows)]
    return Table([headings[i] for i in kept], [[row[i] for i in kept] for row in rows], words, title)


def _figures(runs: Sequence[Record], columns: dict[str, Any]) -> list[str]:
    return ["" if (value := typical(runs, key)) is None else text(value) for key, text in columns.values()]


def interval_text(interval: Interval | None, text: Callable[[float], str]) -> str:
    return f"{text(interval[0])} – {text(interval[1])}" if interval else ""


def outcome(runs: Sequence[Record]) -> str:
    """The median CPU time of some runs or, if the median run did not finish, how most of the others ended."""
    middle = median(run.finish_time for run in runs)
    if middle < math.inf:
        return seconds_text(middle)
    return Counter(run.status for run in runs if not run.finished).most_common(1)[0][0]


def _outcome_or_rate(runs: Sequence[Record]) -> str:
    text, rate = outcome(runs), typical(runs, "rate")
    return f"{count_text(rate)}/s" if text == "timeout" and rate is not None else text


def contenders(race: Race) -> list[Standing]:
    """The standings without the strategies that refused every problem."""
    return [
        row
        for row in race.standings
        if any(run.status != "unsupported" for run in race.runs_of(row.strategy))
    ]


def _standing_row(row: Standing, runs: Sequence[Record], with_rates: bool) -> list[str]:
    rank = DISPUTED if row.disputed else f"{row.rank}=" if row.tied else str(row.rank or "")
    times = [outcome(runs), seconds_text(row.par2), interval_text(row.par2_interval, seconds_text)]
    rates = ["", ""]
    if with_rates and row.squares_per_second is not None:
        rates[0] = count_text(row.squares_per_second)
        if not row.solved:
            rates[1] = interval_text(row.squares_per_second_interval, count_text)
    return [rank, row.strategy, f"{row.solved}/{row.runs}", *times, *rates]


def standings_table(race: Race) -> Table:
    # A mean of the rates on different problems says little, unless the ranking rests on it.
    with_rates = len(race.by_problem) == 1 or not all(row.solved for row in race.standings if row.rank)
    rows = [_standing_row(row, race.runs_of(row.strategy), with_rates) for row in contenders(race)]
    if len(rows) > 1 and len(race.by_problem) > 1 and (best := race.virtual_best):
        rows.append(_standing_row(best, race.best_runs, with_rates))
    headings = ["#", "strategy", "solved", "median CPU", "PAR-2", "95% interval", "squares/s", "95% interval"]
    return _table("", headings, rows, words=2)


def _ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}" if 0.1 <= ratio < 10 else count_text(ratio)


def tests_table(race: Race) -> Table:
    rows = []
    for test in race.comparisons:
        ratio = "" if test.ratio is None else _ratio_text(test.ratio)
        p = "" if test.p is None else "< 0.001" if test.p < 0.001 else f"{test.p:.3f}"
        verdict = "tie"
        if test.significant and test.ratio:
            verdict = "slower" if test.ratio > 1 else "quicker"
        figures = [ratio, interval_text(test.interval, _ratio_text), p, str(test.samples)]
        rows.append([test.second, test.first, verdict, *figures])
    headings = [
        "strategy",
        "against",
        "verdict",
        "CPU ratio",
        "95% interval",
        "p",
        f"{sampled_by(race.runs)}s",
    ]
    return _table("Paired tests", headings, rows, words=3)


def _options(spec: str) -> dict[str, str]:
    """The name counts as one more option. Nothing is checked, since a saved race may name a plug-in."""
    name, _, options = spec.partition(":")
    return {"strategy": name} | dict(option.partition("=")[::2] for option in options.split(",") if option)


def sweep_tables(race: Race) -> list[Table]:
    """Where strategies set the same options and differ in two or more, a table of one against the rest."""
    sweeps: dict[tuple[str, ...], list[tuple[dict[str, str], list[Record]]]] = {}
    for label, runs in race.by_strategy.items():
        options = _options(runs[-1].spec or label)
        sweeps.setdefault(tuple(options), []).append((options, runs))
    standings, found = {row.strategy: row for row in race.standings}, []
    for keys, sweep in sweeps.items():
        varying = [key for key in keys if len({options[key] for options, _ in sweep}) > 1]
        if len(varying) < 2:
            continue
        *down, across = varying
        cells: dict[tuple[str, ...], dict[str, str]] = {}
        for options, runs in sweep:
            row = standings[runs[0].strategy]
            figure = seconds_text(row.par2) if row.solved else _outcome_or_rate(runs)
            if 0 < row.solved < row.runs:
                figure += f" ({row.solved}/{row.runs})"
            cells.setdefault(tuple(options[key] for key in down), {})[options[across]] = figure
        if len(cells) == len(sweep):  # one figure a row: these were picked, not swept
            continue
        columns = list(dict.fromkeys(options[across] for options, _ in sweep))
        rows = [[*values, *(row.get(column, "") for column in columns)] for values, row in cells.items()]
        title = f"PAR-2 by {', '.join(down)} and {across}"
        found.append(Table([*down, *columns], rows, len(down), title))
    return found


def _details_tables(race: Race) -> list[Table]:
    """Medians of what may explain the standings on one problem."""
    found = []
    for title, columns in (("Time and memory (medians)", _COSTS), ("Model and search (medians)", _SEARCH)):
        rows = [[row.strategy, *_figures(race.runs_of(row.strategy), columns)] for row in contenders(race)]
        found.append(_table(title, ["strategy", *columns], [row for row in rows if any(row[1:])]))
    return found


def short_names(names: Collection[str]) -> dict[str, str]:
    """Files' names without the folders that they all share."""
    shared = os.path.commonprefix(list(names)).rpartition(os.sep)[0] + os.sep  # noqa: RUF071
    return {name: name.removeprefix(shared) if Path(name).suffix else name for name in names}


def _problems_tables(race: Race) -> list[Table]:
    """Each problem's median time by strategy, a few strategies a table."""
    labels, names = [row.strategy for row in contenders(race)], short_names(race.by_problem)
    cells = {names[problem]: grouped(runs, "strategy") for problem, runs in race.by_problem.items()}
    found = []
    for start in range(0, len(labels), _ACROSS):
        some = labels[start : start + _ACROSS]
        rows = [
            [problem, *(_outcome_or_rate(runs[label]) if label in runs else "" for label in some)]
            for problem, runs in cells.items()
        ]
        found.append(_table("Median CPU time on each problem", ["problem", *some], rows))
    return found


def _runs_table(race: Race) -> Table:
    columns = {"CPU": ("cpu_seconds", seconds_text)} | _COSTS | _SEARCH
    rows = [
        [run.problem, run.strategy, run.status, str(run.seed), *_answer(run), *_figures([run], columns)]
        for run in race.runs
    ]
    headings = ["problem", "strategy", "status", "seed", "squares", "objective", *columns]
    return _table("Runs", headings, rows, words=3)


def _answer(run: Record) -> list[str]:
    squares = "" if run.squares is None else f"{run.squares:,}" if run.finished else f"≥ {run.squares:,}"
    return [squares, "" if run.objective is None else str(run.objective)]


def tables(race: Race, every_run: bool = False) -> list[Table]:
    found = [standings_table(race), tests_table(race), *sweep_tables(race)]
    found += _problems_tables(race) if len(race.by_problem) > 1 else _details_tables(race)
    if every_run:
        found.append(_runs_table(race))
    return [table for table in found if table.rows]


def heading(race: Race) -> str:
    problems = race.by_problem
    what = next(iter(problems)) if len(problems) == 1 else plural(len(problems), "problem")
    job = "Counting" if race.task == "count" else "Finding one square"
    if any(run.goal for run in race.runs):
        job = "Finding the best square"
    all_repeat = bool(race.runs) and all(row.repeats for row in contenders(race))
    each = plural(len(grouped(race.runs, "seed")), "repeat" if all_repeat else "seed")
    return f"{job}: {what} ({each}, limit {race.time_limit:g} s a run)"
