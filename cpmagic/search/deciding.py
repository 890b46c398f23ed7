"""One square of a problem in the user's numbers, or a proof of none: elimination first, then a search."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from cpmagic.analysis.forcing import Forcing, forcing, whole_row
from cpmagic.analysis.simplex import ONE
from cpmagic.engines import AUTO, parse_strategy
from cpmagic.engines.cpsat.methods import method
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.search.choice import ARITHMETIC, find_square, settled_by_arithmetic
from cpmagic.support.limits import MAX_MAGNITUDE, MAX_MODEL_ORDER
from cpmagic.support.run import Run
from cpmagic.verify import check, valid

Report = Callable[[Solution], object]  # takes the answer that would stand if the run were stopped

ELIMINATION = "elimination"  # what an answer names as its strategy when the sums decide everything

_WIDE_RUN = 200  # numbers in an average run, from which a search that tries them one by one is lost
_MOST_FREE = 100  # blanks that elimination leaves free, beyond which CP-SAT cannot keep them different
_FEW_FREE = 10


def by_elimination(problem: Problem) -> Solution | None:
    """The answer, if the sums force every blank or contradict the rest. A square is then the only one."""
    facts = forcing(problem)
    if facts and facts.reason:
        return Solution("impossible", strategy=ELIMINATION, reason=facts.reason)
    if not facts or facts.free:
        return None
    square = facts.known.numbers.reshape(problem.order, -1).copy()
    if facts.known.scale > 1 or problem.scale > 1:
        square = square.astype(object) * Fraction(1, facts.known.scale)
    if valid(problem, square.reshape(1, -1))[0]:
        return Solution("found", square, ELIMINATION)
    verdict = check(square, problem, most=1)
    fault = verdict.faults[0] if verdict.faults else f"{verdict.broken[0].line} is wrong"
    return Solution(
        "impossible", strategy=ELIMINATION, reason=f"in the one grid that the sums allow, {fault}"
    )


def rest_for_solver(problem: Problem) -> Forcing | None:
    """What elimination leaves of a whole problem, if CP-SAT can take that."""
    facts = forcing(problem, _MOST_FREE) if problem.powers == (1,) else None
    if not facts or facts.reason or not facts.free:
        return None
    forms = [*facts.forms.values(), *(each.form for each in facts.inequalities)]
    weight = max(sum(abs(entry) for cell, entry in whole_row(form).items() if cell != ONE) for form in forms)
    if weight * problem.numbers.largest > 10 * MAX_MAGNITUDE:
        return None
    if not (problem.repeats or (problem.spare_runs()[2] == 1).all()):
        return None
    return facts


def rest_if_easier(problem: Problem) -> Forcing | None:
    """The same, only where the searches of the whole grid would be lost: in a wide range or a vast grid."""
    wide = problem.numbers.different > _WIDE_RUN * len(problem.numbers.lows) + 2 * problem.size
    if not wide and problem.order <= MAX_MODEL_ORDER:
        return None
    rest = rest_for_solver(problem)
    others_do_better = problem.uses_all or not method("rounding").refusal(problem)
    return rest if rest and (len(rest.free) <= _FEW_FREE or not others_do_better) else None


def decide_finite(problem: Problem, run: Run, strategy: str = AUTO, so_far: Report | None = None) -> Solution:
    """For finite numbers. A strategy that is named does all the work itself. The square is not verified."""
    automatic, whole = parse_strategy(strategy)[0] == AUTO, problem.scaled()
    forced = by_elimination(problem) if automatic else None
    if forced and forced.status == "found":
        return forced
    if reason := settled_by_arithmetic(whole, "solve", strategy):
        if problem.scale > 1:
            reason = forced.reason if forced else f"with every number times {problem.scale}, {reason}"
        return Solution("impossible", strategy=ARITHMETIC, reason=reason)
    if forced:
        return forced
    if automatic and (rest := rest_if_easier(whole)):
        from cpmagic.engines.cpsat.eliminated import complete

        answer = complete(rest, run)
    else:
        answer = find_square(whole, run, strategy, so_far)
    if answer.square is None:
        return answer
    return replace(answer, square=problem.unscaled(answer.square.astype(np.int64, copy=False)))
