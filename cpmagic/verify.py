"""Checking grids against a problem's own rules, with nothing taken from any solver's model."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cpmagic.kinds import KINDS, Rules, rules_of
from cpmagic.numbers import Numbers, whole
from cpmagic.problem import Problem, as_problem, place
from cpmagic.result import Batch, Broken, Check, Square
from cpmagic.support.errors import InputError, WrongAnswerError

_CHUNK = 2**21  # cells gathered at a time


def _sums(columns: NDArray[Any], rules: Rules, largest: int) -> Iterator[tuple[int, NDArray[Any]]]:
    """Exact sums, a few rules at a time: the first one's index, and an array (rules, squares)."""
    count, width = rules.cells.shape
    exact = np.min_scalar_type(-width * largest**rules.power - 1)  # Python integers past 64 bits
    step = max(1, _CHUNK // (width * columns.shape[1]))
    for start in range(0, count, step):
        terms = columns.take(rules.cells[start : start + step], axis=0)
        yield start, (terms if rules.power == 1 else terms.astype(exact) ** rules.power).sum(1, dtype=exact)


def _meets(sums: NDArray[Any], rules: Rules, line_sum: Fraction | NDArray[Any]) -> NDArray[np.bool_]:
    if isinstance(line_sum, Fraction):
        target = rules.share * line_sum + rules.total
        return np.asarray((sums == target.numerator) & (target.denominator == 1))
    if rules.share == 1 and not rules.total:
        return np.asarray(sums == line_sum)
    excess = (sums.astype(object) - rules.total) * rules.share.denominator
    return np.asarray(excess == line_sum.astype(object) * rules.share.numerator)


def _uses_allowed_numbers(problem: Problem, columns: NDArray[Any]) -> NDArray[np.bool_]:
    numbers = problem.numbers
    if problem.distinct and numbers.high - numbers.low < 64:  # one bit a number: the quick case
        word: Any = np.uint32 if numbers.high - numbers.low < 32 else np.uint64
        seen = np.zeros(columns.shape[1], word)
        for column in columns:
            seen |= word(1) << (column.astype(word) - np.array(numbers.low).astype(word))
        strangers = ~word(sum(1 << offset for offset in (numbers.values() - numbers.low).tolist()))
        inside = (columns.min(0) >= numbers.low) & (columns.max(0) <= numbers.high)
        return np.asarray(inside & (np.bitwise_count(seen) == problem.size) & (seen & strangers == 0))
    if problem.repeats:
        return np.asarray((numbers.copies_of(columns) > 0).all(0))
    ordered = np.sort(columns.T, axis=1)
    if problem.uses_all:
        return np.asarray((ordered == numbers.multiset()).all(1))
    # In sorted order, a number is used too often if it also stands `copies` places further on.
    beyond = np.arange(problem.size) + numbers.copies_of(ordered)
    again = np.take_along_axis(ordered, np.minimum(beyond, problem.size - 1), 1) == ordered
    return np.asarray(~(again & (beyond < problem.size)).any(1))


def valid(problem: Problem, squares: Batch) -> NDArray[np.bool_]:
    """Which of these grids, an array (squares, cells), solve the problem."""
    if not len(squares):
        return np.zeros(0, bool)
    columns = np.ascontiguousarray(squares.reshape(len(squares), problem.size).T)
    good = _uses_allowed_numbers(problem, columns)
    good &= (columns[problem.givens.cells] == problem.givens.numbers[:, None]).all(0)
    largest = problem.numbers.largest
    line_sums: dict[int, Any] = {power: problem.line_sum(power) for power in problem.powers}
    for rules in problem.rules():
        for _, sums in _sums(columns, rules, largest):
            if line_sums[rules.power] is None:  # any sum will do: the first row sets it
                line_sums[rules.power] = sums[0]
            good &= _meets(sums, rules, line_sums[rules.power]).all(0)
    return good


def verified(problem: Problem, squares: Batch, source: str) -> Batch:
    """`squares`, if every one solves the problem. `source` names their maker in the error."""
    if not valid(problem, squares).all():
        raise WrongAnswerError(f"{source} gave a grid that does not solve the problem ({problem})")
    return squares


def _broken(square: Square, blocks: Iterable[Rules], line_sums: dict[int, Fraction]) -> Iterator[Broken]:
    largest = max(-int(square.min()), int(square.max()))
    for rules in blocks:
        for start, sums in _sums(square.reshape(-1, 1), rules, largest):
            line_sum = line_sums.setdefault(rules.power, Fraction(int(sums[0, 0])))
            target = rules.share * line_sum + rules.total
            expected = target.numerator if target.denominator == 1 else float(target)
            for index in np.flatnonzero(~_meets(sums, rules, line_sum)):
                yield Broken(rules.name(start + int(index), len(square)), int(sums[index, 0]), expected)


def _faults(problem: Problem, square: Square) -> Iterator[str]:
    flat, clues = square.ravel(), problem.givens
    for i in np.flatnonzero(flat[clues.cells] != clues.numbers):
        yield f"{place(clues.cells[i], problem.order)} holds {flat[clues.cells[i]]}, not {clues.numbers[i]}"
    if _uses_allowed_numbers(problem, flat[:, None])[0]:
        return
    values, uses = np.unique(flat, return_counts=True)
    allowed = problem.numbers.copies_of(values)
    for i in np.flatnonzero((allowed == 0) if problem.repeats else (uses > allowed)):
        if allowed[i]:
            yield f"{values[i]} is used {uses[i]} times, but may be used {allowed[i]}"
        else:
            yield f"{values[i]} is not in {problem.numbers.brief()}"


def as_square(grid: ArrayLike) -> Square:
    """Rows of whole numbers as a square array."""
    square = grid if isinstance(grid, np.ndarray) else np.array(grid, object)
    if square.ndim != 2 or not square.size or square.shape[0] != square.shape[1]:
        raise InputError("a square needs as many rows as columns, all of one length")
    if square.dtype.kind == "i" or (square.dtype.kind == "u" and square.itemsize < 8):
        return square.astype(np.int64, copy=False)
    return np.array([[whole(value, "each cell") for value in row] for row in square.tolist()], np.int64)


def check(grid: ArrayLike, problem: Problem | int | None = None, most: int = 10_000) -> Check:
    """Whether a filled grid is magic, and every kind that it is.

    Without a problem the grid is judged over its own numbers. At most `most` broken rules are named.
    """
    square = as_square(grid)
    n = len(square)
    own = Numbers.of(square)
    problem = Problem(n, numbers=own) if problem is None else as_problem(problem)
    if problem.order != n:
        raise InputError(f"the grid has order {n}, but the problem has order {problem.order}")
    # The commonest sum of the rows and columns, so that one wrong cell breaks only its own lines.
    totals, votes = np.unique(np.r_[square.sum(0), square.sum(1)], return_counts=True)
    commonest = int(totals[np.lexsort((abs(totals * n - square.sum()), -votes))[0]])
    line_sum = commonest if problem.sum is None else problem.sum
    found = _broken(square, problem.rules(), {1: Fraction(line_sum)})
    broken = tuple(item for _, item in zip(range(most), found, strict=False))
    faults = tuple(item for _, item in zip(range(most), _faults(problem, square), strict=False))

    def holds(*kinds: str) -> bool:
        return not any(_broken(square, rules_of(n, kinds), {1: Fraction(commonest)}))

    names = [name for name, kind in KINDS.items() if kind.defined(n) and holds(name)]
    normal = own == Numbers.of(range(1, n * n + 1)) and holds()
    return Check(not broken and not faults, line_sum, (*["normal"] * normal, *names), broken, faults)
