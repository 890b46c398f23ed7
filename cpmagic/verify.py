"""Checking grids against a problem's own rules, with nothing taken from any solver's model."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cpmagic.kinds import KINDS, PRODUCT, Rules, rules_of
from cpmagic.numbers import Ints, Number, exact, simplest, whole
from cpmagic.numbers.sets import common_scale, multiplied, over_one_scale
from cpmagic.problem import Problem, as_problem, place
from cpmagic.result import Batch, Broken, Check, Square
from cpmagic.support.errors import InputError, WrongAnswerError

Mask = NDArray[np.bool_]
LineSum = Fraction | NDArray[Any]  # one for all squares, or one each

_CHUNK = 2**21  # cells gathered at a time
_RELATIONS = {"=": operator.eq, "<=": operator.le, "!=": operator.ne}


def _largest(columns: NDArray[Any]) -> int:
    return max(-int(columns.min()), int(columns.max()), 1)


def _sums(columns: NDArray[Any], rules: Rules, largest: int) -> Iterator[tuple[int, NDArray[Any]]]:
    """Exact sums or products, a few rules at a time: the first one's index, and an array (rules, squares)."""
    count, width = rules.cells.shape
    weight = width if rules.weights is None else sum(map(abs, np.asarray(rules.weights).tolist()))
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


def _meets(sums: NDArray[Any], rules: Rules, line_sum: LineSum) -> Mask:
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


def _line_sums(columns: NDArray[Any], equation: Rules, largest: int) -> NDArray[Any]:
    """The line sum that each square has by the first of these equations."""
    _, sums = next(_sums(columns, replace(equation, cells=equation.cells[:1]), largest))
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
    return Fraction(0) if equation is None else _line_sums(columns, equation, largest)


def _uses_allowed_numbers(problem: Problem, columns: NDArray[Any]) -> NDArray[np.bool_]:
    numbers = problem.numbers
    if (
        not problem.endless and problem.distinct and numbers.high - numbers.low < 64
    ):  # one bit a number: the quick case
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


def _numerators(grids: NDArray[Any]) -> tuple[NDArray[Any], int]:
    if grids.dtype != object:
        return grids, 1
    numerators, scale = over_one_scale(grids.ravel().tolist())
    return numerators.reshape(grids.shape), scale


def _in_whole_numbers(problem: Problem, grids: NDArray[Any]) -> tuple[Problem, NDArray[Any], int]:
    """The problem and grids of the user's numbers, both multiplied by one scale."""
    numerators, own = _numerators(grids)
    scale = common_scale([own, problem.scale])
    return problem.scaled(scale), numerators if scale == own else multiplied(numerators, scale // own), scale


def _columns(squares: Batch) -> NDArray[Any]:
    return np.ascontiguousarray(squares.reshape(len(squares), -1).T)


def valid(problem: Problem, squares: Batch) -> Mask:
    """Which of these grids, an array (squares, cells) of integers or Fractions, solve the problem."""
    if not len(squares):
        return np.zeros(0, bool)
    problem, squares, _ = _in_whole_numbers(problem, squares)
    columns = _columns(squares)
    good = _uses_allowed_numbers(problem, columns)
    good &= (columns[problem.givens.cells] == problem.givens.numbers[:, None]).all(0)
    for condition, numbers in problem.memberships():
        good &= (numbers.copies_of(columns[list(condition.cells)], 1) > 0).all(0)
    largest = _largest(columns) if problem.endless else max(problem.numbers.largest, 1)
    line_sums = {power: _line_sum_at(problem, power, columns, largest) for power in problem.powers}
    for rules in problem.rules():
        for _, sums in _sums(columns, rules, largest):
            good &= _meets(sums, rules, line_sums[rules.power]).all(0)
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
    numbers = square.ravel()[equation.cells[0]].tolist()
    if problem.multiplicative:
        return int(math.prod(numbers))
    weights = [1] * len(numbers) if equation.weights is None else np.asarray(equation.weights).tolist()
    return simplest((sum(map(operator.mul, weights, numbers)) - equation.total) / Fraction(equation.share))


def _obey(columns: NDArray[Any], blocks: Iterable[Rules], chosen: Ints, first_row: NDArray[Any]) -> Ints:
    """Those of the `chosen` squares that obey the rules. Each is dropped as soon as it breaks one."""
    largest = _largest(columns)
    equations: dict[int, Rules] = {}
    for rules in blocks:
        if rules.share and rules.relation == "=":
            equations.setdefault(rules.power, rules)
        for batch in _in_growing_pieces(rules):
            if not len(chosen):
                return chosen
            own = columns if len(chosen) == columns.shape[1] else columns[:, chosen]
            line_sum: LineSum = first_row[chosen]
            if rules.power != 1 and rules.power in equations:
                line_sum = _line_sums(own, equations[rules.power], largest)
            met = [_meets(sums, batch, line_sum).all(0) for _, sums in _sums(own, batch, largest)]
            chosen = chosen[np.logical_and.reduce(met)]
    return chosen


def _in_growing_pieces(rules: Rules) -> Iterator[Rules]:
    """The first few rules, which most squares break, and then the rest."""
    yield replace(rules, cells=rules.cells[:2])
    if len(rules.cells) > 2:
        yield replace(rules, cells=rules.cells[2:])


def kinds_of(squares: Batch) -> dict[str, Mask]:
    """For "normal" and every kind but `free`, which of these grids, an array (squares, cells), are of it."""
    numerators, scale = _numerators(squares)
    columns = _columns(numerators)
    n, everyone = math.isqrt(len(columns)), np.arange(len(squares))
    first_row = _line_sums(columns, next(rules_of(n, ())), _largest(columns))
    semi_magic = _obey(columns, rules_of(n, ["semi-magic"]), everyone, first_row)
    magic = _obey(columns, islice(rules_of(n, ()), 2, None), semi_magic, first_row)
    whole_and_positive = np.flatnonzero(((columns > 0) & (columns % scale == 0)).all(0))
    normal = np.intersect1d(magic, whole_and_positive, assume_unique=True)
    found = {"normal": normal[_uses_allowed_numbers(Problem(n), columns[:, normal] // scale)]}
    for name, kind in KINDS.items():
        if name == "free" or not kind.defined(n):
            continue
        if name == "multiplicative":
            found[name] = _obey(columns, rules_of(n, [name]), whole_and_positive, first_row)
            continue
        # Franklin's own squares lack the diagonals, and are named all the same.
        lined = magic if kind.diagonals and name != "franklin" else semi_magic
        further = islice(rules_of(n, [name]), 4 if kind.diagonals else 2, None)
        scaled = (replace(rules, total=rules.total * scale**rules.power) for rules in further)
        found[name] = _obey(columns, scaled, lined, first_row) if len(lined) else lined
    return {name: np.isin(everyone, chosen, kind="table") for name, chosen in found.items()}


def _broken(problem: Problem, square: Square, line_sum: Fraction | None, scale: int) -> Iterator[Broken]:
    """The plain rules that a square breaks, in the user's numbers. `_faults` has the others."""
    for rules, index, found, target in _unmet(problem, square, line_sum):
        if rules.plain and not _is_condition(problem, rules):
            unit = scale**rules.power
            expected: Any = simplest(target / unit)
            if scale == 1 and isinstance(expected, Fraction):
                expected = float(expected)
            yield Broken(rules.name(index, problem.order), simplest(Fraction(found, unit)), expected)


def _is_condition(problem: Problem, rules: Rules) -> bool:
    return rules.name(0, problem.order) in problem.where


def _unmet(
    problem: Problem, square: Square, line_sum: Fraction | None
) -> Iterator[tuple[Rules, int, int, Fraction]]:
    """Each rule that the square breaks: its block and index, what it adds up to and what it should."""
    column, largest = square.reshape(-1, 1), _largest(square)
    line_sums = {problem.sum_power: line_sum or Fraction(0)}
    for rules in problem.rules():
        if rules.power not in line_sums:
            equation = problem.first_equation(rules.power)
            first = 0 if equation is None else _line_sums(column, equation, largest).tolist()[0]
            line_sums[rules.power] = Fraction(first)
        line = line_sums[rules.power]
        for start, sums in _sums(column, rules, largest):
            for index in np.flatnonzero(~_meets(sums, rules, line)):
                if rules.power != PRODUCT:
                    target = rules.share * line + rules.total
                else:
                    target = (
                        line
                        if rules.share == 1
                        else Fraction(f"{float(abs(line)) ** float(rules.share):.12g}")
                    )
                yield rules, start + int(index), int(sums[index, 0]), target


def _faults(
    problem: Problem, square: Square, line_sum: Fraction | None, spell: Callable[[int], str], numbers: str
) -> Iterator[str]:
    """Wrong clues, conditions and numbers, in words."""
    flat, clues, n = square.ravel(), problem.givens, problem.order
    for i in np.flatnonzero(flat[clues.cells] != clues.numbers):
        yield f"{place(clues.cells[i], n)} holds {spell(flat[clues.cells[i]])}, not {spell(clues.numbers[i])}"
    if "conditions" in problem.needs:
        unmet = [(rules, index) for rules, index, _, _ in _unmet(problem, square, line_sum)]
        names = [
            rules.name(index, n) for rules, index in unmet if not rules.plain or _is_condition(problem, rules)
        ]
        for condition, allowed in problem.memberships():
            if not allowed.copies_of(flat[list(condition.cells)], 1).all():
                names.append(condition.text)
        for name in dict.fromkeys(names):
            yield (
                f"{name} stands for different numbers"
                if name.startswith("the letter")
                else f"{name} does not hold"
            )
    if _uses_allowed_numbers(problem, flat[:, None])[0]:
        return
    values, uses = np.unique(flat, return_counts=True)
    copies = problem.numbers.copies_of(values)
    for i in np.flatnonzero((copies == 0) if problem.repeats else (uses > copies)):
        if copies[i]:
            yield f"{spell(values[i])} is used {uses[i]} times, but may be used {copies[i]}"
        else:
            yield f"{spell(values[i])} is not in {numbers}"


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


def _commonest_line_sum(problem: Problem, square: Square) -> Fraction | None:
    """What most rows and columns agree on, so that one wrong cell breaks only its own lines."""
    if problem.sum is not None or "free" in problem.kinds:
        line_sum = line_sum_of(problem, square)
        return None if line_sum is None else Fraction(line_sum)
    lines = islice(problem.rules(), 2)
    column, largest = square.reshape(-1, 1), _largest(square)
    totals = [
        total for rules in lines for _, sums in _sums(column, rules, largest) for total in sums[:, 0].tolist()
    ]
    votes, mean = Counter(totals), Fraction(sum(totals), len(totals))
    return Fraction(min(votes, key=lambda total: (-votes[total], abs(total - mean), total)))


def check(grid: ArrayLike, problem: Problem | int | None = None, most: int = 10_000) -> Check:
    """Whether a filled grid is magic, and every kind that it is.

    Without a problem the grid is judged over its own numbers. At most `most` broken rules are named.
    """
    square, most = as_square(grid), max(1, whole(most, "most"))
    asked = Problem(len(square), numbers="any") if problem is None else as_problem(problem)
    if asked.order != len(square):
        raise InputError(f"the grid has order {len(square)}, but the problem has order {asked.order}")
    scaled, numerators, scale = _in_whole_numbers(asked, square)

    def spell(numerator: int) -> str:
        return asked.spell(Fraction(int(numerator), scale))

    line_sum = _commonest_line_sum(scaled, numerators)
    broken = tuple(islice(_broken(scaled, numerators, line_sum, scale), most))
    faults = tuple(islice(_faults(scaled, numerators, line_sum, spell, asked.numbers.brief()), most))
    magic = not broken and not faults
    kinds = [name for name, holds in kinds_of(square.reshape(1, -1)).items() if holds[0]]
    if magic:  # also those that hold only together, such as semi-magic with compact
        kinds += [name for name in asked.kinds if name not in kinds]
    return Check(
        magic, None if line_sum is None else simplest(line_sum / scale), tuple(kinds), broken, faults
    )
