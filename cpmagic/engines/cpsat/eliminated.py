"""CP-SAT on what elimination leaves. Only blanks are variables, so neither order nor range matters."""

import math

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, Domain, IntVar, LinearExpr

from cpmagic.analysis.forcing import Forcing, whole_row
from cpmagic.analysis.simplex import ONE, Affine, substituted
from cpmagic.engines.cpsat.driver import make_solver, run_solver
from cpmagic.numbers import Ints
from cpmagic.result import Solution, Square
from cpmagic.support.run import Run

# Over a wide range, propagation alone narrows a cycle of sums one number at a time. The relaxation does not.
_PARAMETERS = {"linearization_level": 1, "cp_model_probing_level": 0, "symmetry_level": 0}


def _domain(lows: Ints, highs: Ints) -> Domain:
    return Domain.from_flat_intervals(np.stack([lows, highs], 1).ravel().tolist())


def _model(facts: Forcing) -> tuple[CpModel, dict[int, IntVar]]:
    problem, model = facts.problem, CpModel()
    filled = problem.replace(givens=facts.known, numbers=problem.numbers, repeats=problem.repeats)
    spare, blanks = _domain(*filled.spare_runs()[:2]), {}
    for cell in sorted(facts.forms.keys() - facts.forced.keys()):
        blanks[cell] = model.new_int_var_from_domain(spare, "")
        if cell in problem.allowed:
            own = problem.allowed[cell]
            model.add_linear_expression_in_domain(
                blanks[cell], _domain(own.lows, own.highs) if own else Domain(1, 0)
            )

    def expression(form: Affine) -> LinearExpr:
        row = whole_row(form)
        total = row.pop(ONE, 0)
        return LinearExpr.weighted_sum([blanks[cell] for cell in row], list(row.values())) + total

    for cell in sorted(blanks.keys() - set(facts.free)):
        model.add(expression(substituted(facts.forms[cell] | {cell: -1}, {})) == 0)
    for each in facts.inequalities:
        left = expression(each.form)
        model.add(left <= 0 if each.rules.relation == "<=" else left != 0)
    if not problem.repeats:
        model.add_all_different(blanks.values())
    return model, blanks


def complete(facts: Forcing, run: Run, unlike: Square | None = None, effort: float = math.inf) -> Solution:
    """A square of a whole, linear problem that leaves each number at most once, or with repeats.

    `effort` bounds the solver's deterministic time, which does not depend on the machine.
    """
    model, blanks = _model(facts)
    if unlike is not None:
        changes = [model.new_bool_var("") for _ in facts.free]
        for cell, changed in zip(facts.free, changes, strict=True):
            model.add(blanks[cell] != int(unlike.flat[cell])).only_enforce_if(changed)
        model.add_bool_or(changes)
    solver = make_solver(_PARAMETERS, run.seed)
    solver.parameters.max_deterministic_time = effort
    status = run_solver(solver, model, run)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return Solution("impossible" if status == cp_model.INFEASIBLE else "stopped", strategy="cpsat")
    square = np.empty(facts.problem.size, np.int64)
    square[facts.known.cells] = facts.known.numbers
    square[list(blanks)] = [solver.value(blank) for blank in blanks.values()]
    return Solution("found", square.reshape(facts.problem.order, -1), "cpsat", method="elimination")
