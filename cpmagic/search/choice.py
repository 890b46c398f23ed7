"""From the strategy that a user names to the engine that runs."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from cpmagic.analysis.arithmetic import contradiction
from cpmagic.engines import AUTO, STRATEGIES, Engine, Task, make_engine, parse_strategy
from cpmagic.engines.auto import solving as auto
from cpmagic.engines.auto.counting import enumerating_strategy
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.errors import LimitError, UnsupportedError
from cpmagic.support.limits import MAX_COUNT_ORDER
from cpmagic.support.run import Run

ARITHMETIC = "arithmetic"  # what an answer names as its strategy when no search was needed


class Choice(NamedTuple):
    strategy: str  # as answers and checkpoints name it
    engine: Engine


def _refusal(problem: Problem, task: Task, strategy: str) -> str | None:
    if task not in STRATEGIES[parse_strategy(strategy)[0]].tasks:
        return "it only finds squares"
    return make_engine(strategy).refusal(problem, task)


def choose(problem: Problem, task: Task, strategy: str) -> Choice:
    """The engine for a job, or an error that names a strategy that can do it. Not for `solve` by `auto`."""
    name, options = parse_strategy(strategy)
    if task != "solve" and problem.order > MAX_COUNT_ORDER:
        raise LimitError(
            f"order {problem.order} is past the limit of {MAX_COUNT_ORDER} for counting and listing; "
            "try `cpmagic.solve` for one square, or `cpmagic.estimate`"
        )
    if name == AUTO:
        name, options = parse_strategy(enumerating_strategy(problem, task))
    strategy = ":".join(filter(None, [name, ",".join(f"{key}={options[key]}" for key in sorted(options))]))
    if why := _refusal(problem, task, strategy):
        # Many can look for one square in principle; which of them will find it is for `auto` to say.
        others = [] if task == "solve" else STRATEGIES
        able = next((other for other in others if not _refusal(problem, task, other)), AUTO)
        advice = f'`strategy="{able}"` can'
        if options and not _refusal(problem, task, name):
            advice = f'`strategy="{name}"` can, without these options'
        raise UnsupportedError(f"{name} cannot {task} this problem: {why}; {advice}", why)
    return Choice(strategy, make_engine(strategy))


def settled_by_arithmetic(problem: Problem, task: Task, strategy: str) -> str | None:
    """Why there is no square, if that is to be the answer without a search."""
    name, _ = parse_strategy(strategy)
    if name != AUTO:
        make_engine(strategy)  # bad options are bad input even where no search follows
        if task not in STRATEGIES[name].tasks:
            return None
    return contradiction(problem)


def find_square(
    problem: Problem, run: Run, strategy: str = AUTO, so_far: Callable[[Solution], object] | None = None
) -> Solution:
    """One square, not yet verified, or a proof of none: by arithmetic if that is enough, else by the strategy.

    Whenever `auto` brings in another search, `so_far` gets the answer that would stand if the run were stopped.
    """
    if reason := settled_by_arithmetic(problem, "solve", strategy):
        return Solution("impossible", strategy=ARITHMETIC, reason=reason)
    if parse_strategy(strategy)[0] == AUTO:
        return auto.solve(problem, run, so_far)
    choice = choose(problem, "solve", strategy)
    return replace(choice.engine.solve(problem, run), strategy=choice.strategy)


def warm_up(problem: Problem, task: Task, strategy: str = AUTO) -> None:
    """Import and compile what a job needs, and raise if the strategy cannot do it."""
    if settled_by_arithmetic(problem, task, strategy):
        return
    if task == "solve" and parse_strategy(strategy)[0] == AUTO:
        auto.warm_up(problem)
    else:
        choose(problem, task, strategy).engine.warm_up(problem, task)
