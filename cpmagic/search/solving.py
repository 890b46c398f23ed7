"""One verified square, whether it is the only one or the best, or why there is none."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from numpy.typing import ArrayLike

from cpmagic.analysis.forcing import forcing
from cpmagic.analysis.steps import failing_sum, working
from cpmagic.engines import AUTO, STRATEGIES, make_engine, parse_strategy
from cpmagic.problem import Problem, as_problem
from cpmagic.result import Solution
from cpmagic.search.conflict import explained
from cpmagic.search.deciding import Report
from cpmagic.search.endless import decide, given_up
from cpmagic.search.remedies import remedies
from cpmagic.search.uniqueness import is_unique
from cpmagic.support.errors import InputError, Interrupted, UnsupportedError
from cpmagic.support.files import PathLike
from cpmagic.support.progress import duration, text_bar
from cpmagic.support.run import Run, supervise
from cpmagic.verify import verified

log = logging.getLogger("cpmagic")

Search = Callable[[Problem, Run, Report], Solution]

LONG_SECONDS = 10.0  # after which a search says what it is trying


def solve(
    problem: Problem | int,
    strategy: str = AUTO,
    seed: int = 0,
    time_limit: float | None = None,
    workers: int | None = None,
    *,
    unique: bool = False,
    explain: bool = True,
    steps: bool = False,
    minimize: str | None = None,
    maximize: str | None = None,
    nearest: ArrayLike | None = None,
    proof: PathLike | None = None,
    progress: Callable[[], object] | bool | None = None,
    so_far: Report | None = None,
) -> Solution:
    """Find one square, or the best for an objective: the problem's own, `minimize`, `maximize` or `nearest`.

    With `unique`, also decide whether it is the only one. With `explain`, an impossible problem gets its
    reason, its conflicting clues and the arguments that would give a square. With `steps`, the answer
    holds the working. With `proof`, a SAT solver searches, and writes a DRAT proof there if there is no square.

    `progress` is True for a bar, or a function to call many times a second. `so_far` is called from another
    thread with each answer on the way: a verdict before its explanation, or a better square.
    """
    problem, run = as_problem(problem), Run(seed, workers, time_limit)
    objective = {"minimize": minimize, "maximize": maximize, "nearest": nearest}
    if stated := {name: value for name, value in objective.items() if value is not None}:
        problem = problem.replace(**stated)
    search = _search(problem, strategy, unique, proof)
    answers = [Solution("stopped", strategy=parse_strategy(strategy)[0], problem=problem)]

    def report(answer: Solution) -> None:
        """Each answer is better than the last, so a stop keeps the best."""
        if answer.square is not None and answer.square is not answers[-1].square:
            run.stats.setdefault("first_seconds", run.seconds)
            verified(problem, answer.square.reshape(1, -1), answer.strategy)
        if answer.status != "stopped" or answers[-1].status == "stopped":
            answers.append(replace(answer, problem=problem))
            if so_far:
                so_far(answers[-1])

    def work() -> None:
        answer = search(problem, run, report)
        if answer.square is not None and problem.numbers.is_any:
            answer = replace(answer, given_up=given_up(answer.square))
        report(answer)
        if answer.square is not None and unique:
            answers.append(replace(answers[-1], unique=is_unique(problem, answer.square, run)))
        elif answer.status == "impossible" and explain:
            answers.append(_explained(problem, answers[-1], run))
            answers.append(replace(answers[-1], remedies=remedies(problem, run)))

    interrupted = _watched(work, run, answers, progress)
    answer = replace(answers[-1], problem=problem, seconds=run.seconds, stats=dict(run.stats))
    if (answer.status == "stopped" or answer.optimal is False) and not answer.reason:
        ending = "the time limit was reached" if not run.remaining else "the search gave up"
        answer = replace(answer, reason="interrupted" if interrupted else ending)
    if interrupted:
        raise Interrupted(answer)
    if steps:
        answer = replace(answer, steps=tuple(working(problem, answer)))
    return answer


def _search(problem: Problem, strategy: str, unique: bool, proof: PathLike | None) -> Search:
    """What answers this request. Bad options are refused here, even where no search will follow."""
    name = parse_strategy(strategy)[0]
    asked = {"`unique`": unique, "`proof`": proof is not None, "an objective": problem.objective}
    if len(wanted := [what for what, is_asked in asked.items() if is_asked]) > 1:
        raise InputError(f"{wanted[0]} and {wanted[1]} cannot be combined")
    if proof is not None:
        from cpmagic.search.proof import Prover

        prover = Prover(proof, strategy)
        return lambda problem, run, _: prover.search(problem, run)
    if name != AUTO:
        make_engine(strategy)
        if unique and not STRATEGIES[name].proves:
            raise UnsupportedError(
                f'{name} cannot prove that a square is the only one; `strategy="auto"` can'
            )
    if problem.objective:
        from cpmagic.search.optimising import best

        return lambda problem, run, report: best(problem, strategy, run, report)
    return lambda problem, run, report: decide(problem, run, strategy, report)


def _explained(problem: Problem, answer: Solution, run: Run) -> Solution:
    facts = forcing(problem)
    if facts and not facts.consistent and (failure := failing_sum(problem)):
        answer = replace(answer, reason=f"{facts.reason}, as in {failure}")
    if problem.endless or problem.scale > 1:  # arithmetic takes only whole, finite numbers
        return explained(problem, answer, run, find=decide)
    return explained(problem, answer, run)


def _watched(
    work: Callable[[], None], run: Run, answers: list[Solution], progress: Callable[[], object] | bool | None
) -> bool:
    """Supervises the work, and speaks once it is long. Returns whether it was interrupted."""
    warned = False
    with text_bar() if progress is True else nullcontext() as show:

        def tick() -> None:
            nonlocal warned
            if not warned and run.seconds > LONG_SECONDS:
                warned = True
                log.info(_still_working(answers[-1], run))
            if show:
                share = None if run.time_limit == float("inf") else min(1.0, run.seconds / run.time_limit)
                show(share, f"{activity(answers[-1])} for {duration(run.seconds)}")
            elif callable(progress):
                progress()

        return supervise(work, run, tick).interrupted


def activity(answer: Solution) -> str:
    """What `solve` is doing while this is its best answer."""
    if answer.status == "impossible":
        return "looking for the reason"
    if answer.status == "stopped":
        return f"searching with {answer.strategy.replace('+', ', ')}"
    return "looking for another square" if answer.objective is None else "looking for a better square"


def _still_working(answer: Solution, run: Run) -> str:
    if run.time_limit < float("inf"):
        ending = f"It may not end before the time limit of {duration(run.time_limit)}."
    else:
        ending = "It may not end: Ctrl-C stops it, and `time_limit` bounds it."
    return f"Still {activity(answer)} after {duration(run.seconds)} ({answer.problem}). {ending}"
