"""Squares made by formula: which construction fits a problem, and the numbers to fill it with."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cpmagic.engines.construct import bimagic, plain
from cpmagic.kinds import WRAPPING, implied_kinds
from cpmagic.numbers import Ints
from cpmagic.problem import Cell, Problem
from cpmagic.result import Square


class Construction(NamedTuple):
    """A formula for squares over 0..n²-1, the kinds that they are, and the orders at which it works."""

    build: Callable[[int], Ints]
    kinds: set[str]
    works: Callable[[int], bool]


_ULTRAMAGIC = implied_kinds("ultramagic")

CONSTRUCTIONS = (
    Construction(plain.magic, set(), lambda n: n != 2),
    Construction(plain.magic, {"associative"}, lambda n: n % 4 != 2),
    Construction(plain.most_perfect, WRAPPING, lambda n: n % 4 == 0),
    Construction(plain.odd_ultramagic, _ULTRAMAGIC, lambda n: n % 2 == 1 and n >= 5),
    Construction(plain.even_ultramagic, _ULTRAMAGIC | {"compact"}, lambda n: n % 4 == 0 and n >= 8),
    Construction(plain.concentric, {"concentric"}, lambda n: n >= 5),
    Construction(bimagic.bimagic, {"bimagic"}, bimagic.reaches),
    Construction(bimagic.bimagic, {"bimagic", "associative"}, lambda n: n % 2 == 1 and bimagic.reaches(n)),
)


_KNOWN_KINDS = {"semi-magic"}.union(*(way.kinds for way in CONSTRUCTIONS))


def _only_kinds(problem: Problem) -> bool:
    return _KNOWN_KINDS.issuperset(problem.kinds) and problem.needs <= {"squares"} and not problem.sums


def _kinds(problem: Problem) -> set[str]:
    """The kinds to build. A clue is met by shifting the square, so its diagonals must wrap round."""
    return implied_kinds(*problem.kinds) | ({"pandiagonal"} if problem.givens else set())


def _construction(problem: Problem) -> Construction | None:
    kinds = _kinds(problem)
    if len(problem.givens) > 1 or (problem.givens and not kinds <= WRAPPING):
        return None
    return next((way for way in CONSTRUCTIONS if kinds <= way.kinds and way.works(problem.order)), None)


class Progression(NamedTuple):
    first: int
    step: int


def progression(problem: Problem) -> Progression | None:
    """n² evenly spaced numbers that meet the problem's sum and clues."""
    numbers, n, size = problem.numbers, problem.order, problem.size
    lows, highs, step = numbers.lows, numbers.highs, 1
    gaps = np.diff(lows)
    if len(gaps) and numbers.different == len(lows) and (gaps == gaps[0]).all():
        lows, highs, step = lows[:1], highs[-1:], int(gaps[0])
    span = step * (size - 1)
    first, last = lows, highs - span  # the first terms that each run allows
    if len(clues := problem.givens.numbers):
        first, last = np.maximum(first, clues.max() - span), np.minimum(last, clues.min())
    if problem.sum is not None:
        start, rest = divmod(2 * problem.sum - n * span, 2 * n)
        if rest or (start - numbers.low) % step:
            return None
        first, last = np.maximum(first, start), np.minimum(last, start)
    return next((Progression(int(start), step) for start in first[first <= last]), None)


def _constant(problem: Problem) -> int | None:
    """A number that may fill the whole grid, which makes a square of every kind."""
    numbers, clues = problem.numbers, problem.givens.numbers
    if problem.sum is not None:
        value, rest = divmod(problem.sum, problem.order)
    else:
        value, rest = int(clues[0]) if len(clues) else numbers.low, 0
    plenty = problem.repeats or numbers.copies_of(np.array(value)) >= problem.size
    return value if not rest and value in numbers and plenty and (clues == value).all() else None


def refusal(problem: Problem) -> str | None:
    """Why no construction gives this square; None if one does."""
    if not _only_kinds(problem):
        return "it meets only the kinds that it has formulas for, and no extra sums or conditions"
    if _constant(problem) is not None:
        return None
    if problem.givens and not _construction(problem):
        return "it cannot keep these clues"
    if not _construction(problem):
        return f"it knows no {' '.join(problem.kinds) or 'magic'} square of order {problem.order}"
    if not progression(problem):
        needed = f"it needs {problem.size:,} evenly spaced numbers"
        return needed if problem.sum is None else f"{needed} with that sum"
    return None


def _varied(square: Ints, kinds: set[str], random: np.random.Generator) -> Ints:
    """Another square of the same kinds."""
    n = len(square)
    if kinds <= {"associative"}:  # moving lines in mirrored pairs keeps both diagonals
        half = random.permutation(n // 2)
        half = np.where(random.random(n // 2) < 0.5, half, n - 1 - half)
        lines = np.r_[half, np.arange(n // 2, n - n // 2), n - 1 - half[::-1]]
        square = square[np.ix_(lines, lines)]
    elif kinds <= WRAPPING:
        square = np.roll(square, random.integers(n, size=2), (0, 1))
    return np.rot90(square.T if random.integers(2) else square, int(random.integers(4)))


def construct(problem: Problem, seed: int = 0) -> Square:
    """A square for a problem with no `refusal`. Seed 0 gives the textbook form."""
    n, way = problem.order, _construction(problem)
    if not way or not (numbers := progression(problem)):
        return np.full((n, n), _constant(problem), np.int64)
    square = way.build(n)
    if seed:
        square = _varied(square, _kinds(problem), np.random.default_rng(seed))
    square = numbers.first + numbers.step * square
    for cell, clue in problem.givens.items():
        square = np.roll(square, np.subtract(cell, np.argwhere(square == clue)[0]), (0, 1))
    return np.ascontiguousarray(square)


def _mirrored_swap(n: int, a: int, b: int) -> Ints:
    """0..n-1 with a and b exchanged, and their opposites too. Either both are the middle or neither is."""
    lines = np.arange(n)
    lines[[a, b, -1 - a, -1 - b]] = b, a, n - 1 - b, n - 1 - a
    return lines


def _associative_with(n: int, number: int, cell: Cell, seed: int) -> Ints | None:
    """An associative square with the number at that cell, by mirrored swaps of rows and of columns.

    At an odd order they cannot take a number into or out of a middle line. But there every line of the
    staircase holds each base-n digit once, so digits can be swapped in the same way.
    """
    square, digits = plain.magic(n), divmod(number, n)
    square = _varied(square, set(), np.random.default_rng(seed)) if seed else square
    if n % 2:
        highs, lows = np.divmod(square, n)
        suitable = np.ones((n, n), bool)
        for actual, wanted in zip((*np.ogrid[:n, :n], highs, lows), (*cell, *digits), strict=True):
            suitable &= (actual == n // 2) == (wanted == n // 2)
        if not suitable.any():
            return None
        high, low = divmod(int(square.flat[suitable.argmax()]), n)
        highs, lows = _mirrored_swap(n, high, digits[0])[highs], _mirrored_swap(n, low, digits[1])[lows]
        square = n * highs + lows
    row, column = np.argwhere(square == number)[0]
    return square[np.ix_(_mirrored_swap(n, row, cell[0]), _mirrored_swap(n, column, cell[1]))]


def _images(n: int, kinds: set[str]) -> Iterator[Ints]:
    """The rotations and reflections of every construction of these kinds. Bimagic ones are slow to make."""
    ways = [way for way in CONSTRUCTIONS if kinds <= way.kinds and "bimagic" not in way.kinds - kinds]
    for build in dict.fromkeys(way.build for way in ways if way.works(n)):
        square = build(n)
        yield from (np.rot90(side, quarters) for quarters in range(4) for side in (square, square.T))


def fitted(problem: Problem, seed: int = 0) -> Square | None:
    """A constructed square that has the clues, if one does. Puzzles are often cut from textbook squares."""
    n, kinds, clues = problem.order, implied_kinds(*problem.kinds), problem.givens
    if not _only_kinds(problem) or not clues or not (numbers := progression(problem)):
        return None
    (first, step), places = numbers, np.divmod(clues.cells, n)
    wanted = (clues.numbers - first) // step
    if len(clues) == 1 and kinds == {"associative"} and n % 4 != 2:
        square = _associative_with(n, int(wanted[0]), next(iter(clues)), seed)
    else:
        square = next((image for image in _images(n, kinds) if np.array_equal(image[places], wanted)), None)
    return None if square is None else np.ascontiguousarray(first + step * square)
