"""The series search with its row sets from CP-SAT: choosing the rows is an exact cover of the numbers."""

from collections.abc import Iterator

import numpy as np
from ortools.sat.python import cp_model

from cpmagic.engines.cpsat.driver import LEAN, Parameters, enumerate_solutions
from cpmagic.engines.enumeration import Layout
from cpmagic.engines.series.board import Board
from cpmagic.engines.series.enumeration import RowSets, SeriesEnumeration
from cpmagic.engines.series.kernels import MAX_ORDER, OTHERS, Array
from cpmagic.problem import Problem
from cpmagic.result import Batch
from cpmagic.support.run import Run

_TUNED = LEAN | {"search_branching": "FIXED_SEARCH", "use_sat_inprocessing": False}

_BITS = 60  # choices packed into one expression: reading each from the callback would take most of the time


def _cover_model(holds: Array) -> tuple[cp_model.CpModel, list[cp_model.LinearExpr]]:
    """Choose from a table (series, numbers) so that each number is held once. Also gives the packed choices."""
    model = cp_model.CpModel()
    chosen = [model.new_bool_var("") for _ in holds]
    for holders in holds.T:
        model.add_exactly_one([chosen[i] for i in np.flatnonzero(holders).tolist()])
    model.add_decision_strategy(chosen, cp_model.CHOOSE_FIRST, cp_model.SELECT_MAX_VALUE)
    words = [chosen[start : start + _BITS] for start in range(0, len(chosen), _BITS)]
    return model, [cp_model.LinearExpr.weighted_sum(w, [1 << bit for bit in range(len(w))]) for w in words]


class SolverRowsEnumeration(SeriesEnumeration):
    """CP-SAT enumerates each first row's row sets, and the kernels complete them."""

    cross_seconds = 5e-3
    holds_gil = True  # the callback fires so often that threads would take turns

    def __init__(self, problem: Problem, layout: Layout | None, parameters: Parameters) -> None:
        super().__init__(problem, layout)
        self.parameters = {**_TUNED, **parameters}

    def row_sets(self, board: Board, row: int, run: Run) -> RowSets:
        sets = np.concatenate([np.empty((0, OTHERS), np.uint16), *self._rest_of_rows(board, row, run)])
        run.stats["row_sets"] += len(sets)
        lines, others = sets.T[: board.order - 1].copy(), sets[:, :3].copy()
        return lambda column: others.compress((board.series & column != 0).take(lines).all(0), axis=0)

    def _rest_of_rows(self, board: Board, row: int, run: Run) -> Iterator[Array]:
        """Batches (sets, 4) of indices into the board's series, made up to four with the empty line.

        Each solution costs the solver time in proportion to the size of its model. So at order 5 there is
        a small model for each series that could be the row of the least remaining number.
        """
        left, usable = board.everything ^ row, board.rows.usable
        if board.order < MAX_ORDER:
            empty_lines = [len(board.series) - 1] * (MAX_ORDER - board.order)
            yield from self._covers(board, left, empty_lines, run)
            return
        for second in usable[board.series[usable] & (row | left & -left) == left & -left].tolist():
            if not run.stopped:
                yield from self._covers(board, left ^ int(board.series[second]), [second], run)

    def _covers(self, board: Board, numbers: int, settled: list[int], run: Run) -> Iterator[Array]:
        """Every exact cover of `numbers` by usable series, each followed by the `settled` lines."""
        lines = board.rows.usable[board.series[board.rows.usable] | numbers == numbers]
        if not len(lines):
            yield from [] if numbers else [np.array([settled], np.uint16)]
            return
        masks = board.series[lines]
        lines = lines[np.argsort(masks & -masks, kind="stable")]  # so the search covers the least number next
        wanted = [rank for rank in range(len(board.numbers)) if numbers >> rank & 1]
        model, words = _cover_model(board.ranks_in(board.series[lines])[:, wanted])
        found: list[Batch] = []
        enumerate_solutions(model, words, run, found.append, self.parameters)
        if found:
            packed = np.concatenate(found)
            chosen = (packed[:, :, None] >> np.arange(_BITS) & 1).reshape(len(packed), -1)
            covers = lines[chosen.nonzero()[1]].reshape(len(packed), -1)
            yield np.hstack([covers, np.full((len(packed), len(settled)), settled, np.uint16)])
