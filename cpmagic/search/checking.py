"""Checking every square of a file or an array."""

import math
import os
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cpmagic.formats.many import Squares, array_squares, read_squares
from cpmagic.numbers import Number, simplest
from cpmagic.problem import Clues, Problem, as_problem
from cpmagic.result import Batch, Check
from cpmagic.support.errors import InputError
from cpmagic.support.files import PathLike
from cpmagic.verify import check, kinds_of, line_sum_of, valid

MOST_EXPLAINED = 1000

_UNEXPLAINED = "too many squares fail to explain this one; check it on its own"


class Checked(NamedTuple):
    """Some squares, the problem that they were held to, and the result for each."""

    squares: Batch
    problem: Problem
    results: list[Check]


def check_all(
    squares: PathLike | ArrayLike, problem: Problem | int | None = None, **settings: Any
) -> Iterator[Check]:
    """The `check` of each square of a file or an array, as it is read.

    Without a problem, `settings` are keywords of one, whose numbers are any unless they are given.
    Only the first thousand squares that fail have their broken rules named.
    """
    for batch in checked_batches(squares, problem, settings, MOST_EXPLAINED):
        yield from batch.results


def checked_batches(
    source: PathLike | ArrayLike, problem: Problem | int | None, settings: dict[str, Any], explained: int
) -> Iterator[Checked]:
    """As `check_all`, a batch at a time, and with so many failures explained."""
    given, blank = None if problem is None else as_problem(problem), settings.get("blank")
    if given and settings.keys() - {"blank"}:
        raise InputError("give a problem or the keywords of one, not both")
    if isinstance(source, str | os.PathLike):
        batches = read_squares(source, blank, given.order if given else None)
    else:
        batches = array_squares(_as_array(source), blank)
    empty = True
    for squares in batches:
        order = math.isqrt(squares.batch.shape[1])
        asked = given or _own_problem(order, squares, settings)
        if asked.order != order:
            raise InputError(f"a grid has order {order}, but the problem has order {asked.order}")
        batch = (
            squares.batch if squares.scale == 1 else squares.batch.astype(object) * Fraction(1, squares.scale)
        )
        results, failures = _results(batch, asked, explained)
        explained, empty = max(0, explained - failures), False
        yield Checked(batch, asked, results)
    if empty:
        raise InputError("there is no square to check")


def _as_array(source: ArrayLike) -> np.ndarray:
    try:
        return np.asarray(source if isinstance(source, np.ndarray) else list(source))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise InputError("the squares must be a file's name, or an array of squares of one order") from None


def _own_problem(order: int, squares: Squares, settings: dict[str, Any]) -> Problem:
    nothing = np.zeros(0, np.int64)
    no_clues = Clues(order, nothing, nothing, notation=squares.notation)  # they carry the notation
    defaults: dict[str, Any] = {"numbers": "any", "givens": no_clues}
    return Problem(order, **defaults | dict(squares.settings) | settings)


def _results(batch: Batch, problem: Problem, explained: int) -> tuple[list[Check], int]:
    """Each square's result, and how many fail. Squares with equal results share one object."""
    n = problem.order
    if len(batch) == 1 and explained:
        result = check(batch.reshape(n, n), problem)
        return [result], int(not result.magic)
    if batch.dtype != object and problem.scale == 1:  # narrow numbers are summed several times faster
        batch = batch.astype(np.min_scalar_type(-int(np.abs(batch).max()) - 1))
    good, kinds = valid(problem, batch), kinds_of(batch)
    for name in problem.kinds:  # those that hold only together, such as semi-magic with compact
        kinds[name] = kinds.get(name, False) | good
    patterns = np.packbits(np.stack([good, *kinds.values()], 1), axis=1)
    keys = list(
        zip(_line_sums(batch, problem), patterns.view(f"V{patterns.shape[1]}").ravel().tolist(), strict=True)
    )
    shared = {}
    for key, i in dict(zip(keys, range(len(keys)), strict=True)).items():
        names = tuple(name for name, holds in kinds.items() if holds[i])
        shared[key] = Check(bool(good[i]), key[0], names, (), () if good[i] else (_UNEXPLAINED,))
    results = [shared[key] for key in keys]
    failed = np.flatnonzero(~good).tolist()
    for i in failed[:explained]:
        results[i] = check(batch[i].reshape(n, n), problem)
    return results, len(failed)


def _line_sums(batch: Batch, problem: Problem) -> list[Number | None]:
    if problem.sum is not None or problem.multiplicative or "free" in problem.kinds:
        return (
            [line_sum_of(problem, square) for square in batch]
            if problem.sum is None
            else [problem.sum] * len(batch)
        )
    first_rows = batch[:, : problem.order]
    if batch.dtype != object and problem.order * int(np.abs(first_rows).max()) < 2**63:
        return list(first_rows.sum(1).tolist())
    return [simplest(sum(row)) for row in first_rows.tolist()]
