"""Checking the arguments of a problem, one by one and then together."""

import logging
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cpmagic.numbers import Numbers, whole
from cpmagic.problem.clues import Clues, place
from cpmagic.problem.conditions import Condition
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_MAGNITUDE, MAX_MODEL_ORDER, MAX_ORDER

if TYPE_CHECKING:
    from cpmagic.problem.definition import Problem

T = TypeVar("T")

log = logging.getLogger("cpmagic")


def checked_order(order: object) -> int:
    n = whole(order, "the order")
    if n < 1:
        raise InputError(f"the order must be 1 or more, not {n}")
    if n > MAX_ORDER:
        raise LimitError(f"order {n} is past the limit of {MAX_ORDER}")
    return n


def several(things: Any, what: str, kind: type[T]) -> list[T]:
    """A list of things of one type. One alone, or None, will do for a list."""
    if things is None:
        return []
    listed = list(things) if isinstance(things, Iterable) and not isinstance(things, str) else [things]
    for thing in listed:
        if not isinstance(thing, kind):
            wanted = "text" if kind is str else f"an {kind.__name__}"
            raise InputError(f"each of {what} must be {wanted}, not {quoted(thing)}")
    return listed


@lru_cache(8)
def normal_numbers(order: int) -> Numbers:
    return Numbers.of(range(1, order * order + 1))


def with_product_apart(conditions: list[Condition], product: Any) -> tuple[list[Condition], Any]:
    """In a multiplicative square a condition such as `S = 216` is not linear, but it can give the product."""
    for condition in conditions:
        if product is None and len(condition.comparisons) == 1:
            difference, relation = condition.comparisons[0]
            if relation == "=" and difference.line and not difference.weights:
                others = [other for other in conditions if other.text != condition.text]
                return others, Fraction(-difference.constant, difference.line)
    return conditions, product


def stated_numbers(numbers: Any, clues: Clues) -> Numbers | None:
    """None stands for 1..n². A clue outside those states that any numbers will do."""
    if numbers is not None:
        return Numbers.of(numbers)
    size = clues.order**2
    quotients, remainders = (clues.numbers, 0) if clues.scale == 1 else np.divmod(clues.numbers, clues.scale)
    outside = (remainders != 0) | (quotients < 1) | (quotients > size)
    if not outside.any():
        return None
    clue = clues.notation.spell(clues.number(int(outside.argmax())))
    log.info("The clue %s is not in 1..%d, so any numbers may be used; `numbers` says which.", clue, size)
    return Numbers.of("any")


def check_numbers(problem: "Problem") -> None:
    numbers, clues = problem.numbers, problem.givens
    if problem.multiplicative and (problem.scale > 1 or (numbers.least or 0) < 1):
        raise InputError("a multiplicative square needs positive whole numbers, and a whole product")
    if not problem.endless:
        _check_finite_numbers(problem)
    strangers = np.flatnonzero(numbers.copies_of(clues.numbers, clues.scale) == 0)
    if len(strangers):
        clue, cell = (
            problem.spell(clues.number(strangers[0])),
            place(clues.cells[strangers[0]], problem.order),
        )
        raise InputError(
            f"{clue} at {cell} is not in {numbers.brief()}; say which numbers the square may use with `numbers`"
        )


def _check_finite_numbers(problem: "Problem") -> None:
    numbers, n = problem.numbers, problem.order
    if not problem.repeats and numbers.size < problem.size:
        raise InputError(
            f"order {n} needs {problem.size} numbers, but {numbers.brief()} has only {numbers.size}; "
            "give more with `numbers`, or allow `repeats`"
        )
    power = max(1, *problem.powers)
    if problem.size * numbers.largest**power > MAX_MAGNITUDE:
        raised = {1: "", 2: " squared", 3: " cubed"}.get(power, f" to the power {power}")
        raise LimitError(
            f"{numbers.largest} is too large for order {n}: the number of cells times the largest "
            f"number{raised} is past the limit of {MAX_MAGNITUDE:.0e}"
        )


def check_own_rules(problem: "Problem") -> None:
    """Extra sums and conditions must be linear, and fit in 64 bits."""
    for rules in problem.extra_rules():
        name = quoted(rules.name(0, problem.order), 80)
        if rules.share and problem.multiplicative:
            raise InputError(
                f"{name} is not linear, as S is a product in a multiplicative square; `sum` sets the product"
            )
        if rules.share and not problem.has_line_sum:
            raise InputError(
                f"{name} uses S, but no line of a free square is ruled; set S by an equation or with `sum`"
            )
        if rules.plain or problem.endless:
            continue
        weight = abs(rules.share) * problem.order + sum(abs(weight) for _, weight in rules.terms(0))
        if weight * problem.numbers.largest > MAX_MAGNITUDE:
            raise LimitError(f"over these numbers, {name} can add up past the limit of {MAX_MAGNITUDE:.0e}")


def check_objective(problem: "Problem") -> None:
    if problem.objective is None:
        return
    if problem.order > MAX_MODEL_ORDER:
        raise LimitError(f"order {problem.order} is past the limit of {MAX_MODEL_ORDER} for an objective")
    expression = problem.objective.expression
    if expression.line and not problem.has_line_sum:
        raise InputError("the objective uses S, but no line of a free square is ruled")
    if expression.line and expression.weights and problem.multiplicative:
        raise InputError("the objective is not linear, as S is a product in a multiplicative square")
