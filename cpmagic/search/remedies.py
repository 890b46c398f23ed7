"""Whether a "no" comes from the numbers: which wider choice of them would give a square."""

from collections.abc import Iterator
from contextlib import suppress

from cpmagic.analysis.infinity import free_over_rationals
from cpmagic.problem import Clues, Problem
from cpmagic.problem.arguments import normal_numbers
from cpmagic.search.deciding import by_elimination
from cpmagic.search.endless import decide
from cpmagic.support.errors import InputError
from cpmagic.support.run import Run

_SECONDS = 0.6  # for all the searches together
_SEARCHED_ORDER = 8  # above it, so short a search would only delay the answer


def _as_blank(problem: Problem, mark: int) -> dict[str, object]:
    """The change that makes a blank of each clue with this number."""
    clues = problem.givens
    kept = clues.numbers != mark * clues.scale
    rest = Clues(problem.order, clues.cells[kept], clues.numbers[kept], clues.scale)
    if problem.numbers.is_any and normal_numbers(problem.order).copies_of(rest.numbers, rest.scale).all():
        return {"givens": rest, "numbers": None}  # the mark may have been all that made the numbers `any`
    return {"givens": rest}


def _changes(problem: Problem) -> Iterator[tuple[str, dict[str, object]]]:
    clues = problem.givens
    if not clues.numbers.all():
        yield "blank=0", _as_blank(problem, 0)
    if len(clues) == problem.size and (clues.numbers == -clues.scale).sum() > 1:
        yield "blank=-1", _as_blank(problem, -1)
    if not problem.numbers.is_any:
        yield 'numbers="any"', {"numbers": "any"}
    if not problem.repeats:
        yield "repeats=True", {"repeats": True}


def _has_square(problem: Problem, run: Run, may_search: bool) -> bool:
    if forced := by_elimination(problem):
        return forced.status == "found"
    if free_over_rationals(problem):
        return True
    return may_search and problem.order <= _SEARCHED_ORDER and decide(problem, run).status == "found"


def remedies(problem: Problem, run: Run) -> tuple[str, ...]:
    """The arguments of `load` that are shown to give this impossible problem a square, each by itself."""
    found: list[str] = []
    with run.limited(_SECONDS) as aside:
        aside.stats = run.share().stats  # the search's own statistics stay as they are
        for argument, change in _changes(problem):
            with suppress(InputError):  # the changed problem may be past a limit
                # A second remedy is not worth loading a solver for.
                if _has_square(problem.replace(**change), aside, may_search=not found):
                    found.append(argument)
    return tuple(found)
