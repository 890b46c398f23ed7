"""Whether grids solve a problem, many at a time. `columns` hold them as an array (cells, squares)."""

import math
import operator
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cpmagic.kinds import PRODUCT, Rules
from cpmagic.numbers import Number, exact, simplest
from cpmagic.numbers.sets import common_scale, multiplied, over_one_scale
from cpmagic.problem import Problem
from cpmagic.result import Batch, Square
from cpmagic.support.errors import InputError, WrongAnswerError

Mask = NDArray[np.bool_]
LineSum = Fraction | NDArray[Any]  # one for all squares, or one each

_CHUNK = 2**21  # cells gathered at a time
_RELATIONS = {"=": operator.eq, "<=": operator.le, "!=": operator.ne}


def magnitude(columns: NDArray[Any]) -> int:
    return max(-int(columns.min()), int(columns.max()), 1)


def sums_of(columns: NDArray[Any], rules: Rules, largest: int) -> Iterator[tuple[int, NDArray[Any]]]:
    """Exact sums or products, a few rules at a time: the first one's index, and an array (rules, squares)."""
    count, width = rules.cells.shape
    weight = width if rules.weights is None else sum(abs(weight) for _, weight in rules.terms(0))
    most = largest**width if rules.power == PRODUCT else weight * largest**rules.power
    wide = np.min_scalar_type(-most - 1)  # Python integers past 64 bits
    step = max(1, _CHUNK // (max(width, 1) * columns.shape[1]))
    for start in range(0, count, step):
        terms = columns.take(rules.cells[start : start + step], axis=0)
        if rules.power == PRODUCT:
            yield start, terms.prod(1, dtype=wide)
            continue
        if rules.power > 1:
            terms = terms.astype(wide) ** rules.power
        if rules.weights is not None:
            terms = terms.astype(wide) * np.asarray(rules.weights).astype(wide)[:, None]
        yield start, terms.sum(1, dtype=wide)


def meets(sums: NDArray[Any], rules: Rules, line_sum: LineSum) -> Mask:
    holds, share = _RELATIONS[rules.relation], Fraction(rules.share)
    if share == 1 and not rules.total and not isinstance(line_sum, Fraction):
        return np.asarray(holds(sums, line_sum))
    line = line_sum if isinstance(line_sum, Fraction) else line_sum.astype(object)
    if rules.power == PRODUCT:
        return np.asarray(sums.astype(object) ** share.denominator == line**share.numerator)
    if isinstance(line, Fraction):
        target = share * line + rules.total
        if target.denominator == 1 or rules.relation == "<=":
            return np.asarray(holds(sums, target // 1))
        return np.full(sums.shape, rules.relation == "!=")
    return np.asarray(holds((sums.astype(object) - rules.total) * share.denominator, line * share.numerator))


def line_sums_by(columns: NDArray[Any], equation: Rules, largest: int) -> NDArray[Any]:
    """The line sum that each square has by the first of these equations."""
    _, sums = next(sums_of(columns, replace(equation, cells=equation.cells[:1]), largest))
    if equation.share == 1 and not equation.total:
        return np.asarray(sums[0])
    if equation.power == PRODUCT:
        raise InputError("a multiplicative square needs a line that has the whole product")
    return np.asarray((sums[0].astype(object) - equation.total) / Fraction(equation.share))


def _line_sum_at(problem: Problem, power: int, columns: NDArray[Any], largest: int) -> LineSum:
    known = problem.line_sum(power)
    if known is not None:
        return known
    equation = problem.first_equation(power)
    return Fraction(0) if equation is None else line_sums_by(columns, equation, largest)


def uses_allowed_numbers(problem: Problem, columns: NDArray[Any]) -> NDArray[np.bool_]:
    numbers = problem.numbers
    if not problem.endless and problem.distinct and numbers.high - numbers.low < 64:
        # The quick case: one bit a number.
        word: Any = np.uint32 if numbers.high - numbers.low < 32 else np.uint64
        seen = np.zeros(columns.shape[1], word)
        for column in columns:
            seen |= word(1) << (column.astype(word) - np.array(numbers.low).astype(word))
        strangers = ~word(sum(1 << offset for offset in (numbers.values() - numbers.low).tolist()))
        inside = (columns.min(0) >= numbers.low) & (columns.max(0) <= numbers.high)
        return np.asarray(inside & (np.bitwise_count(seen) == problem.size) & (seen & strangers == 0))
    if problem.repeats and numbers.is_any:
        return np.ones(columns.shape[1], bool)
    if problem.repeats:
        return np.asarray((numbers.copies_of(columns) > 0).all(0))
    ordered = np.sort(columns.T, axis=1)
    if problem.uses_all:
        return np.asarray((ordered == numbers.multiset()).all(1))
    # In sorted order, a number is used too often if it also stands `copies` places further on.
    beyond = np.arange(problem.size) + numbers.copies_of(ordered)
    again = np.take_along_axis(ordered, np.minimum(beyond, problem.size - 1), 1) == ordered
    return np.asarray(~(again & (beyond < problem.size)).any(1))


def numerators_of(grids: NDArray[Any]) -> tuple[NDArray[Any], int]:
    if grids.dtype != object:
        return grids, 1
    numerators, scale = over_one_scale(grids.ravel().tolist())
    return numerators.reshape(grids.shape), scale


def in_whole_numbers(problem: Problem, grids: NDArray[Any]) -> tuple[Problem, NDArray[Any], int]:
    """The problem and grids of the user's numbers, both multiplied by one scale."""
    numerators, own = numerators_of(grids)
    scale = common_scale([own, problem.scale])
    return problem.scaled(scale), numerators if scale == own else multiplied(numerators, scale // own), scale


def columns_of(squares: Batch) -> NDArray[Any]:
    return np.ascontiguousarray(squares.reshape(len(squares), -1).T)


def valid(problem: Problem, squares: Batch) -> Mask:
    """Which of these grids, an array (squares, cells) of integers or Fractions, solve the problem."""
    if not len(squares):
        return np.zeros(0, bool)
    problem, squares, _ = in_whole_numbers(problem, squares)
    columns = columns_of(squares)
    good = uses_allowed_numbers(problem, columns)
    good &= (columns[problem.givens.cells] == problem.givens.numbers[:, None]).all(0)
    for condition, numbers in problem.memberships():
        good &= (numbers.copies_of(columns[list(condition.cells)], 1) > 0).all(0)
    largest = magnitude(columns) if problem.endless else max(problem.numbers.largest, 1)
    line_sums = {power: _line_sum_at(problem, power, columns, largest) for power in problem.powers}
    for rules in problem.rules():
        for _, sums in sums_of(columns, rules, largest):
            good &= meets(sums, rules, line_sums[rules.power]).all(0)
    return good


def verified(problem: Problem, squares: Batch, source: str) -> Batch:
    """`squares`, if every one solves the problem. `source` names their maker in the error."""
    if not valid(problem, squares).all():
        raise WrongAnswerError(f"{source} gave a grid that does not solve the problem ({problem})")
    return squares


def line_sum_of(problem: Problem, square: Square) -> Number | None:
    """S in a square that solves the problem, or None if S has no meaning there."""
    equation = problem.first_equation(problem.sum_power)
    if problem.sum is not None or equation is None:
        return problem.sum
    terms = [weight * square.item(cell) for cell, weight in equation.terms(0)]
    if problem.multiplicative:
        return int(math.prod(terms))
    return simplest((sum(terms) - equation.total) / Fraction(equation.share))


def as_square(grid: ArrayLike) -> Square:
    """Rows of numbers, or of their texts, as a square array of int64 or else of Fractions."""
    try:
        square = np.asarray(grid) if isinstance(grid, np.ndarray) else np.array(grid, object)
    except ValueError:
        square = np.zeros(0)
    if square.ndim != 2 or not square.size or square.shape[0] != square.shape[1]:
        raise InputError("a square needs as many rows as columns, all of one length")
    if np.ma.is_masked(grid):
        raise InputError("the square has masked cells; check needs a filled one")
    if square.dtype.kind == "i" or (square.dtype.kind == "u" and square.itemsize < 8):
        return square.astype(np.int64, copy=False)
    numerators, scale = over_one_scale([exact(value, "each cell") for value in square.flat])
    numerators = numerators.reshape(square.shape)
    return numerators if scale == 1 else numerators.astype(object) * Fraction(1, scale)
