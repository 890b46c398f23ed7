"""One square, or every square, from a SAT solver."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from pysat.solvers import ergo_present

from cpmagic.engines.batching import Batcher
from cpmagic.engines.enumeration import CellEnumeration, Emit, Layout
from cpmagic.engines.sat.inside import FIXED_ORDER, Inside
from cpmagic.engines.sat.outside import Outside, standalone
from cpmagic.engines.sat.session import Session, StoppedError, poll
from cpmagic.engines.sat.solvers import SOLVERS
from cpmagic.formulas.compiler import FOR_ALL_SQUARES, Cnf, Recipe, cell_moves
from cpmagic.problem import Problem
from cpmagic.result import Batch, Solution
from cpmagic.support.run import Run

# Past this many clauses, a search for one square suffers from being cut into slices, and a round of
# CaDiCaL's simplifying would keep Ctrl-C waiting. The solver then gets a process that can be killed.
_MOST_CLAUSES_INSIDE = 100_000

# In a larger tree a fixed order may never reach a square, and the solver's own order does.
_MOST_NODES_IN_ORDER = 1e14


class Settings(NamedTuple):
    """`command` starts an outside solver, which then stands in for `solver`."""

    encoding: str
    amo: str
    symmetry: str
    solver: str
    command: Sequence[str] = ()
    fixed_order: bool = True


def best_solver(for_one_square: bool) -> str:
    if not for_one_square:
        return "cadical195"
    return "ergo" if ergo_present else "glucose4"  # not every build of PySAT has Ergo


def open_session(
    cnf: Cnf, run: Run, settings: Settings, enumerating: bool = False, proving: bool = False
) -> Session:
    if settings.command:
        return Outside(cnf, run, settings.command, proving=proving)
    solver = SOLVERS[settings.solver]
    too_large = not (solver.interruptible or enumerating) and cnf.formula.size > _MOST_CLAUSES_INSIDE
    if (too_large and not proving) or not solver.incremental:
        return Outside(cnf, run, standalone(settings.solver), prints_model=True)
    options = None
    if enumerating:
        options = FIXED_ORDER if settings.fixed_order else {"inprocessing": 0}
    return Inside(cnf, run, settings.solver, options, proving)


@contextmanager
def _building(run: Run) -> Iterator[None]:
    start = time.perf_counter()
    yield
    run.stats["build_seconds"] += time.perf_counter() - start


def seeded_recipe(problem: Problem, run: Run, settings: Settings) -> Recipe:
    """Any seed but 0 shuffles the cells' variables, which sends every solver another way."""
    order = np.random.default_rng(run.seed).permutation(problem.size).tolist() if run.seed else ()
    return Recipe(
        problem, settings.amo, cell_moves(problem, settings.symmetry), order, poll=partial(poll, run)
    )


def first_square(problem: Problem, run: Run, settings: Settings) -> Solution:
    try:
        with _building(run):
            cnf = seeded_recipe(problem, run, settings).build(settings.encoding)
        with open_session(cnf, run, settings) as session:
            model = session.solve()
    except StoppedError:
        return Solution("stopped")
    if model is None:
        return Solution("impossible")
    return Solution("found", _grids(cnf, np.array([_true_cells(cnf, model)])).reshape(problem.order, -1))


def _true_cells(cnf: Cnf, model: Sequence[int]) -> list[int]:
    """The one true variable of each cell, ascending."""
    return [literal for literal in model[: cnf.map.count] if literal > 0]


def _grids(cnf: Cnf, true_cells: Batch) -> Batch:
    firsts = cnf.map.firsts
    return np.asarray(cnf.map.values[true_cells[:, (firsts - 1) // len(cnf.map.values)] - firsts])


class SatEnumeration(CellEnumeration):
    """Each part gets a formula of its own, made smaller by the cells that the part fixes."""

    node_seconds = 1e-6

    def __init__(self, problem: Problem, layout: Layout | None, settings: Settings) -> None:
        super().__init__(problem, settings.symmetry, layout)
        self.holds_gil = not settings.command and SOLVERS[settings.solver].incremental
        self._recipe = Recipe(problem, settings.amo, self.group, self.plan.order, self.plan.implied)
        encoding = self._recipe.build(settings.encoding, FOR_ALL_SQUARES).encoding
        fixed_order = settings.fixed_order and self.tree.nodes < _MOST_NODES_IN_ORDER
        self.settings = settings._replace(encoding=encoding, fixed_order=fixed_order)
        # The cells that no equation forces settle a square, so a clause over them alone rules it out.
        self._free = [at for at, cell in enumerate(self.plan.order) if cell not in self.plan.forced] or [0]

    def search(self, part: int, run: Run, emit: Emit) -> bool:
        try:
            with _building(run):
                recipe = replace(self._recipe, bounds=self.bounds(part), poll=partial(poll, run))
                cnf = recipe.build(self.settings.encoding)
            with open_session(cnf, run, self.settings, enumerating=True) as session:
                self._drain(session, emit)
        except StoppedError:
            return False
        return True

    def _drain(self, session: Session, emit: Emit) -> None:
        """Emit every model."""
        found = Batcher(self.problem.size, lambda true_cells: emit(_grids(session.cnf, true_cells)))
        try:
            while (model := session.solve(found.flush)) is not None:
                cells = _true_cells(session.cnf, model)
                found.add(cells)
                session.add([-cells[at] for at in self._free])
        finally:
            found.flush()
