"""Orders in which to fill the cells, proposed by a beam search over a Gaussian model of the search tree.

The model takes the blank cells for independent normal variables, and conditions them on the equations. A cell
then has as many candidates as its remaining variance allows, and one with no variance left is forced.
"""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.constraints import ITSELF, Constraint
from cpmagic.analysis.form import Form

Floats = NDArray[np.float64]

_TINY = 1e-9
_BEAM_WORK = 400_000  # beam width × blank cells cubed, which bounds the time that planning takes
_WIDEST_BEAM = 24
_IN_RANGE = 0.8  # the chance that a forced cell falls within the range of the numbers
_NARROWEST = 0.1  # of a cell's range, beside the widest: a smaller share would drown in rounding errors
_JITTER = 0.2  # the relative error of a width, in the search for rivals


class _Start(NamedTuple):
    """The start of an order. Cells are numbered by their place among the blanks."""

    nodes: float  # the log of the partial grids at this depth
    work: float  # the log of their sum over all depths so far
    order: tuple[int, ...]
    spread: Floats  # the covariance of the cells, given the equations and these cells


class Gaussian:
    """Numbers are measured from the lowest, since floats would lose the differences between large ones."""

    def __init__(self, form: Form, blanks: tuple[int, ...]) -> None:
        self._problem, self._blanks = form.problem, list(blanks)
        numbers = form.problem.numbers
        own = [form.numbers_for(cell) for cell in blanks]
        ranges = np.array([each.high - each.low + 1 for each in own], float)
        self._choices = np.array([each.different for each in own], float)
        self._widths = (ranges / (numbers.high - numbers.low + 1)).clip(_NARROWEST)
        # The log of the chance that a forced cell is allowed the number that it gets.
        self._allowed = np.log(self._choices / (numbers.different * self._widths))

        self._rows = self._matrix(max((form.equations(table) for table in form.tables), key=len, default=[]))
        self._comparisons = self._matrix([each for each in form.constraints if each.relation == "<="]) != 0

        # Large clues in a line push its blanks toward the bottom of their range, which leaves them less room.
        sums = form.equations(ITSELF)
        rows = self._matrix(sums)
        totals = np.array([each.total - numbers.low * sum(each.weights) for each in sums], float)
        middles = np.array([(each.low + each.high - 2 * numbers.low) / 2 for each in own])
        shifts = np.linalg.pinv(rows * ranges, _TINY) @ (totals - rows @ middles)  # as shares of the range
        self._squeeze = (1 - 4 * shifts**2).clip(_NARROWEST).round(6)

    def _matrix(self, constraints: list[Constraint]) -> Floats:
        size = self._problem.size
        return np.array([each.row(size) for each in constraints], float).reshape(-1, size + 1)[
            :, self._blanks
        ]

    def favourite(self) -> tuple[int, ...]:
        """The model's best order. The clues' squeeze counts by half, as a search also visits untypical grids."""
        return self._best_for(self._widths * self._squeeze**0.5)

    def rivals(self) -> Iterator[tuple[int, ...]]:
        """Orders without end, from the same model with its guesses shaken. Some of them repeat."""
        random = np.random.default_rng(0)
        for trust in cycle((0, 1, 0.5)):
            jitter = random.lognormal(0, _JITTER, len(self._blanks))
            yield self._best_for(self._widths * self._squeeze**trust * jitter)

    def _best_for(self, widths: Floats) -> tuple[int, ...]:
        """The order with the fewest partial grids, if the cells' standard deviations are in these proportions."""
        rows, count = self._rows * widths, len(self._blanks)
        spread = np.eye(count) - np.linalg.pinv(rows, _TINY) @ rows
        beam = [_Start(0, 0, tuple(np.flatnonzero(spread.diagonal() < _TINY).tolist()), spread)]
        beam_width = min(_WIDEST_BEAM, max(1, _BEAM_WORK // count**3))
        choices = self._choices * widths / self._widths
        while len(beam[0].order) < count:
            beam = self._extended(beam, beam_width, choices)
        # With very unequal weights, rounding can force a cell in one start and leave it open in another.
        whole = (start for start in beam if len(start.order) == count)
        return tuple(self._blanks[place] for place in min(whole, key=lambda start: start.work).order)

    def _extended(self, beam: list[_Start], beam_width: int, choices: Floats) -> list[_Start]:
        """The best starts with one more free cell, each followed by the cells that it forces."""
        problem = self._problem
        spreads = np.array([start.spread for start in beam])
        variance = np.einsum("bii->bi", spreads)
        is_open = variance > _TINY
        after = variance[:, None, :] - spreads**2 / np.where(is_open, variance, 1)[:, :, None]
        stays_open = after >= _TINY  # [start, chosen cell, other cell]
        settles = ~stays_open & is_open[:, None, :]

        filled = np.arange(problem.size + 1)
        unused = np.ones(len(filled)) if problem.repeats else (1 - filled / problem.numbers.size).clip(1e-3)
        fitting = np.r_[0, np.cumsum(np.log(unused * _IN_RANGE))]  # log chance that so many cells are usable
        done = np.array([[len(start.order) + len(problem.givens)] for start in beam])
        nodes_before, work_before = np.array([(start.nodes, start.work) for start in beam]).T[:, :, None]

        # Logs of numbers of partial grids, each as [start, chosen cell].
        tried = nodes_before + np.log(choices * variance.clip(_TINY) ** 0.5)
        work = np.logaddexp(work_before, tried + fitting[done + 1] - fitting[done])
        nodes = tried + fitting[done + settles.sum(2)] - fitting[done]
        nodes += settles @ self._allowed - self._allowed
        nodes -= math.log(2) * (self._compared(stays_open) - self._compared(is_open)[:, None])
        outlook = nodes + math.log(problem.numbers.different) / 2  # a guess at the work of the next depth
        score = np.where(is_open, np.logaddexp(work, outlook), np.inf).round(6)

        starts: list[_Start] = []
        scores, rests = set(), set()
        for flat in np.argsort(score, axis=None, kind="stable").tolist():
            b, cell = divmod(flat, score.shape[1])
            if len(starts) == beam_width or not is_open[b, cell]:
                break
            # Starts that tie are nearly always images of each other, and those that leave the same cells
            # open have the same future.
            rest = stays_open[b, cell].tobytes()
            if score[b, cell] not in scores and rest not in rests:
                scores.add(score[b, cell])
                rests.add(rest)
                forced = [other for other in np.flatnonzero(settles[b, cell]).tolist() if other != cell]
                spread = spreads[b] - np.outer(spreads[b, cell], spreads[b, cell]) / variance[b, cell]
                order = self._closing_first((*beam[b].order, cell), forced)
                starts.append(_Start(nodes[b, cell], work[b, cell], order, spread))
        return starts

    def _compared(self, is_open: NDArray[np.bool_]) -> Any:
        """How many inequalities have no open cell. Each is taken to halve the partial grids."""
        return (~(is_open @ self._comparisons.T)).sum(-1)

    def _closing_first(self, order: tuple[int, ...], forced: list[int]) -> tuple[int, ...]:
        """The order with these forced cells, each placed where it completes a stated equation if it can.

        Any other needs an implied equation, which is one more for a solver to propagate.
        """
        while len(forced) > 1:
            lacking = np.delete(self._rows, order, axis=1).astype(bool).sum(1)
            closes = self._rows[lacking == 1].any(0)
            cell = next((cell for cell in forced if closes[cell]), forced[0])
            order, forced = (*order, cell), [other for other in forced if other != cell]
        return (*order, *forced)
