"""Which problems the series search takes."""

from cpmagic.engines.series.board import selection_count
from cpmagic.engines.series.kernels import MAX_ORDER
from cpmagic.problem import Problem

MAX_SELECTIONS = 200_000

UNDERSTOOD = frozenset({"squares", "higher powers"})
_KINDS = {"semi-magic", "bimagic", "trimagic"}  # those whose rules survive reordering the lines


def refusal(problem: Problem) -> str | None:
    """Why the search cannot do this problem, or None if it can."""
    if problem.order > MAX_ORDER:
        return f"it stops at order {MAX_ORDER}"
    if not problem.distinct:
        return "it needs distinct numbers"
    if next(problem.extra_rules(), None):
        return "it knows rows, columns and diagonals, but not extra sums"
    if others := [kind for kind in problem.kinds if kind not in _KINDS]:
        return f"it knows rows, columns and diagonals, but not the rules of {others[0]} squares"
    if selection_count(problem) > MAX_SELECTIONS:
        return (
            f"it tries each choice of {problem.size} numbers from the pool, and stops at {MAX_SELECTIONS:,}"
        )
    return None
