"""The edge at which fractions and endless numbers end, so that no engine meets either."""

from cpmagic.analysis.infinity import begets_infinitely_many, free_over_rationals
from cpmagic.analysis.windows import window_of_all
from cpmagic.problem import Problem
from cpmagic.search.endless import decide
from cpmagic.support.errors import InputError
from cpmagic.support.run import Run

_WITNESS_SECONDS = 5.0  # to find the one square from which infinitely many follow


def finite(problem: Problem) -> Problem:
    """`bounded(problem)` in whole numbers."""
    return bounded(problem).scaled()


def bounded(problem: Problem) -> Problem:
    """The problem over a finite set of its numbers, with the same squares.

    If there is no such set, the error says whether the squares are known to be infinitely many.
    """
    if window := window_of_all(problem):
        return window
    if has_infinitely_many(problem):
        verdict = "there are infinitely many squares"
    else:
        verdict = "nothing bounds the numbers, and it is not known whether there are infinitely many squares"
    raise InputError(f"{verdict} ({problem}); give `numbers` an end, as in 1..100")


def has_infinitely_many(problem: Problem) -> bool:
    """False may also mean that it is not known."""
    if free_over_rationals(problem):
        return True
    witness = decide(problem, Run(workers=1, time_limit=_WITNESS_SECONDS)).square
    return witness is not None and begets_infinitely_many(problem, witness)
