"""CP-SAT's own objective: branch and bound on the whole model."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, IntVar, LinearExpr

from cpmagic.analysis.costs import Cost, Distance, WeightedSum
from cpmagic.engines.cpsat.driver import Parameters, make_solver, run_solver
from cpmagic.engines.cpsat.model import build_model
from cpmagic.numbers import Number
from cpmagic.problem import Problem
from cpmagic.result import Square
from cpmagic.support.errors import UnsupportedError
from cpmagic.support.run import Run

_LARGEST = 2**60  # CP-SAT refuses more, or drops a term that overflows
_EXACT = 2**52  # it reports bounds as floats, which hold whole numbers up to here

# A relaxation that knows which numbers are used bounds a small square's sums well. The distance, and any
# large square, gain less from a variable for each cell and number than they pay for it.
_BY_NUMBER = {"absolute_gap_limit": 0, "linearization_level": 2}
_BY_BOUNDS = {"absolute_gap_limit": 0, "max_alldiff_domain_size": 1}
_SMALL_ORDER = 6


def minimise(
    problem: Problem,
    cost: Cost,
    between: tuple[Number | None, Number | None],
    run: Run,
    parameters: Parameters,
    found: Callable[[Square], object],
    bounded: Callable[[Number], object],
) -> bool:
    """Seeks ever cheaper squares of a finite problem, from the first cost of `between` to below the second.

    Each goes to `found`, and each new lower bound to `bounded`. Returns whether none cheaper is left.
    """
    model, cells = build_model(problem.scaled())
    total, unit = _cost_in(model, cells, problem, cost)
    low, high = between
    if low is not None:
        model.add(total >= math.ceil(low * unit))
    if high is not None:
        model.add(total < math.ceil(high * unit))
    model.minimize(total)
    tuning = _BY_NUMBER if isinstance(cost, WeightedSum) and problem.order <= _SMALL_ORDER else _BY_BOUNDS
    solver = make_solver({**tuning, **parameters}, run.seed)

    def on_bound(bound: float) -> None:
        if abs(bound) < _EXACT:
            bounded(Fraction(math.floor(bound), unit))

    solver.best_bound_callback = on_bound
    reporter = _Reporter(cells, lambda numbers: found(problem.unscaled(numbers.reshape(problem.order, -1))))
    status = run_solver(solver, model, run, reporter)
    if reporter.error:
        raise reporter.error
    return status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)


def _cost_in(model: CpModel, cells: list[IntVar], problem: Problem, cost: Cost) -> tuple[LinearExpr, int]:
    """The cost times a whole number, and that number."""
    scale, largest = problem.scale, problem.scaled().numbers.largest
    if isinstance(cost, WeightedSum):
        multiple = math.lcm(*(weight.denominator for weight in cost.weights.values()))
        weights = [int(weight * multiple) for weight in cost.weights.values()]
        _check(sum(map(abs, weights)) * largest)
        return LinearExpr.weighted_sum([cells[cell] for cell in cost.weights], weights), multiple * scale
    if isinstance(cost, Distance):
        unit = math.lcm(scale, *(number.denominator for number in cost.target))
        target = [int(number * unit) for number in cost.target]
        furthest = largest * (unit // scale) + max(map(abs, target))
        _check(furthest * len(cells))
        gaps = [model.new_int_var(0, furthest, "") for _ in cells]
        for gap, cell, wanted in zip(gaps, cells, target, strict=True):
            model.add_abs_equality(gap, cell * (unit // scale) - wanted)
        return LinearExpr.sum(gaps), unit
    _check(largest**problem.order)
    product = model.new_int_var(1, largest**problem.order, "line_product")
    model.add_multiplication_equality(product, cells[: problem.order])
    return cost.direction * product, 1


def _check(largest: int) -> None:
    if largest >= _LARGEST:
        raise UnsupportedError(f"the objective could pass {_LARGEST:.1e}, which is more than CP-SAT can hold")


class _Reporter(cp_model.CpSolverSolutionCallback):
    def __init__(self, cells: Sequence[IntVar], found: Callable[[Square], object]) -> None:
        super().__init__()
        self._cells, self._found = cells, found
        self.error: BaseException | None = None

    def on_solution_callback(self) -> None:
        try:
            self._found(np.array([self.value(cell) for cell in self._cells], np.int64))
        except BaseException as error:  # it must not unwind through the solver's C++
            self.error = error
            self.stop_search()
