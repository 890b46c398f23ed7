"""The model behind a node's promise.

Measure numbers from their mean, in standard deviations, and call a grid's sum of squares its *energy*. The
least energy of any real-valued completion of a node is a sum with one term a level, so it costs little
to follow. If the grid uses all the numbers, its energy is known beforehand. The completions then lie on a
sphere whose squared radius is the energy to spare, the arrangements of the unused numbers lie on a larger
one, and the promise is the ratio of their areas. With a pool, the promise is a bell curve in the energy
that the equations force on the blank cells.
"""

from typing import NamedTuple

import numpy as np

from cpmagic.engines.drafts import without
from cpmagic.engines.sampling.tables import BLANK, Floats, Levels, Supply
from cpmagic.problem import Problem

_POINTS = 1024  # numbers that stand for a larger pool
_DILUTE = 1e3  # repeats behave like so many copies of each number for every cell


class Guide(NamedTuple):
    """`means` are the free cells' in the grid of least energy; `pulls[k]` is how level k moves them."""

    centre: int  # whole, so that large numbers lose no digits
    fraction: float  # the rest of the mean
    unit: float
    means: Floats
    pulls: Floats
    least: float  # the energy of that grid's blank cells
    on_sphere: bool
    total: float  # of the numbers for the blank cells, if `on_sphere`
    energy: float  # of the same
    blanks: Floats  # cells that are blank after each level
    untied: Floats  # the same, counting as one those that decide each other, as an associative pair does
    duplicates: bool
    offset: float  # a pool's number u is in a square with chance 1 / (1 + exp(offset + slope × u))
    slope: float


def _chances(points: Floats, copies: Floats, cells: int, mean: float) -> tuple[Floats, float, float]:
    """The likeliest use of a pool that fills the cells and has this mean, with its offset and slope."""
    features = np.stack([np.ones(len(points)), points - mean])
    best = np.array([np.log(max(copies.sum() / cells - 1, 1e-3)), 0])
    for _ in range(60):  # Newton's method, in short steps because the answer may lie at infinity
        chances = 1 / (1 + np.exp((best @ features).clip(-40, 200)))
        curvature = (features * copies * chances * (1 - chances)) @ features.T + 1e-6 * np.eye(2)
        step = np.linalg.solve(curvature, features @ (copies * chances) - [cells, 0])
        best += step / max(1, abs(step).max() / 2)
    return copies * chances, best[0] - best[1] * mean, best[1]


def _pool(problem: Problem, levels: Levels, supply: Supply) -> tuple[int, float, float, float, float]:
    """The centre, fraction, unit, offset and slope of the numbers that the squares will hold."""
    first = int(supply.ranges[:, 0].min())
    different = max(int(supply.ranges[:, 1].max()) - first, 1)
    count = min(different, _POINTS)
    ranks = first + (np.arange(count) * (different / count)).astype(np.int64)
    numbers = problem.numbers.nth(ranks.clip(0, problem.numbers.different - 1))
    each = problem.size * _DILUTE if problem.repeats else problem.numbers.copies_of(numbers)
    uses = np.full(count, different / count) * each
    low, span = int(numbers[0]), max(int(numbers[-1] - numbers[0]), 1)
    points, offset, slope = (numbers - low) / span, 0.0, 0.0
    if problem.sum is not None and not problem.uses_all and not problem.needs & {"no lines", "products"}:
        given = levels.start[levels.start != BLANK].tolist()
        cells = problem.size - len(given)
        mean = (int(problem.sum) * problem.order - sum(given) - low * cells) / cells / span
        uses, offset, slope = _chances(points, uses, problem.size, min(max(mean, 0), 1))
    middle = np.average(points, weights=uses)
    unit = max(np.sqrt(np.average((points - middle) ** 2, weights=uses)) * span, 0.5)
    whole, fraction = divmod(float(middle * span), 1)
    return low + int(whole), fraction, float(unit), float(offset + slope * middle), float(slope * unit / span)


def make_guide(problem: Problem, levels: Levels, supply: Supply) -> Guide:
    centre, fraction, unit, offset, slope = _pool(problem, levels, supply)
    depth = len(levels.free)
    # The blank cells are `basis` times the free cells, plus `origin`.
    basis = np.r_[np.eye(depth), levels.weights.T / levels.divisors[:, None]]
    drift = levels.weights.sum(0) - levels.divisors
    above = levels.constants + drift * centre + drift * fraction
    origin = np.r_[np.zeros(depth), above / levels.divisors / unit]
    covariance = np.linalg.inv(basis.T @ basis)
    means = -covariance @ (basis.T @ origin)

    filled_at = np.r_[np.arange(depth), np.repeat(np.arange(depth), np.diff(levels.ends))]
    signs = np.sign(basis[np.arange(len(basis)), (basis != 0).argmax(1)])
    untied = np.unique(basis * signs[:, None] + 0.0, axis=0, return_index=True)[1]
    after = np.arange(depth)[:, None]

    # Taken by itself, since beside much larger clues the energy of the other numbers would round away.
    spare = problem.numbers.multiset() if problem.uses_all else levels.start[:0]
    if problem.uses_all:
        spare = spare[without(spare, levels.start[levels.start != BLANK])]
    spare = (spare - centre - fraction) / unit
    return Guide(
        centre=centre,
        fraction=fraction,
        unit=unit,
        means=means,
        pulls=np.ascontiguousarray(np.linalg.cholesky(covariance).T),
        least=float(((basis @ means + origin) ** 2).sum()),
        on_sphere=problem.uses_all,
        total=float(spare.sum()),
        energy=float(spare @ spare),
        blanks=(filled_at > after).sum(1, dtype=float),
        untied=(filled_at[untied] > after).sum(1, dtype=float),
        duplicates=problem.uses_all and not problem.distinct,
        offset=offset,
        slope=slope,
    )
