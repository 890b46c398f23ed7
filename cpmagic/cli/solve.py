"""`cpmagic solve`."""

import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from cpmagic.cli import INTERRUPTED
from cpmagic.cli.common import note, progress_bar
from cpmagic.cli.options import problem_argument, problem_options, search_options
from cpmagic.cli.render import show_solution, show_verdict, standing
from cpmagic.support.errors import Interrupted
from cpmagic.support.files import check_destination
from cpmagic.support.progress import duration

if TYPE_CHECKING:
    from cpmagic.problem import Problem
    from cpmagic.result import Solution


@click.command()
@problem_argument
@problem_options
@click.option("--unique", is_flag=True, help="Also decide whether the square is the only one.")
@click.option("--steps", is_flag=True, help="Show the working, a line for each number that the sums force.")
@click.option("--minimize", metavar="EXPR", help="Find the square with the least S, r1c1 + r1c2 or the like.")
@click.option("--maximize", metavar="EXPR", help="Find the square with the greatest.")
@click.option("--nearest", is_flag=True, help="Find the square that differs least from a filled grid.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Write the square as text, .csv, .json, .xlsx, .svg, .png, .pdf, ...",
)
@click.option("--proof", metavar="FILE", help="If there is no square, write a DRAT proof and its formula.")
@search_options
def command(
    source: str,
    overrides: dict[str, Any],
    minimize: str | None,
    maximize: str | None,
    nearest: bool,
    output: str | None,
    as_json: bool,
    **search: Any,
) -> int:
    """Find one square, or say why there is none.

    PROBLEM is an order, a grid file, a CSPLib .dat, a TOML model, or - for standard input.
    """
    from cpmagic.formats.load import load
    from cpmagic.formats.writing import square_format, write_square
    from cpmagic.search.solving import solve

    objective = {"minimize": minimize, "maximize": maximize, "nearest": nearest or None}
    problem = load(
        source, **overrides, **{key: value for key, value in objective.items() if value is not None}
    )
    output = None if output == "-" else output
    if output:
        check_destination(output, source)
        square_format(output, problem)
    if proof := search["proof"]:
        from cpmagic.search.proof import Prover

        for path in (Prover(proof, search["strategy"]).formula, proof):
            check_destination(path, source, output)
    commentary, interrupted = _Commentary(problem, as_json), False
    try:
        with commentary.bar:
            solution = solve(problem, progress=commentary.tick, so_far=commentary.hear, **search)
    except Interrupted as stop:
        solution, interrupted = stop.result, True
    # --blank speaks of a grid's marks, and leaves a number from --given as it is.
    useless = {f"blank={problem.givens.get(cell)}" for cell, _ in overrides.get("givens", ())}
    solution = replace(solution, remedies=tuple(each for each in solution.remedies if each not in useless))
    if solution.square is None:
        output = None
    elif output:
        write_square(problem, solution.square, output)
    code = show_solution(problem, solution, as_json, output, search["unique"], commentary.verdict_shown)
    return INTERRUPTED if interrupted else code


class _Commentary:
    """Says at once what need not wait for the final answer. `hear` is called on the search's thread."""

    def __init__(self, problem: "Problem", as_json: bool) -> None:
        self.bar, self.verdict_shown = ExitStack(), False
        self._show, self._drawing = self.bar.enter_context(progress_bar()), threading.Lock()
        self._problem, self._as_json = problem, as_json
        self._start, self._activity = time.monotonic(), "searching"
        self._best: Solution | None = None

    def _elapsed(self) -> str:
        return duration(time.monotonic() - self._start)

    def tick(self) -> None:
        best = f". {standing(self._problem, self._best)}" if self._best else ""
        with self._drawing:
            if not self.verdict_shown:
                self._show(None, f"{self._activity} for {self._elapsed()}{best}")

    def hear(self, answer: "Solution") -> None:
        from cpmagic.search.solving import activity

        self._activity = activity(answer)
        if answer.status == "impossible" and not (self._as_json or self.verdict_shown):
            with self._drawing:
                self.bar.close()  # or the verdict would be written into its line
                show_verdict(self._problem)
                self.verdict_shown = True
        elif answer.objective is not None and not answer.optimal:
            if not self._best or answer.objective != self._best.objective:
                note(f"After {self._elapsed()}: {standing(self._problem, answer)}")
            self._best = answer
