"""CP-SAT on a few lines of a filled grid at a time.

Shuffling some rows' numbers within their columns leaves every column's sum alone, and the reverse. So
rows and columns can be put right one family after the other, by models of a few dozen small domains.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, LinearExpr

from cpmagic.analysis.blanks import Draft, Sum, further_sums
from cpmagic.engines.cpsat.driver import LEAN, make_solver, run_solver
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.support.run import Run

_CONFLICTS = 2000  # for one neighbourhood: another draw is cheaper than a long search
_MOST_GROUPS = 40
_MISSES = 6  # neighbourhoods in a row, each larger, that may hold no solution


class _Mender(NamedTuple):
    draft: Draft
    random: np.random.Generator
    run: Run

    def wrong(self, rule: Sum) -> bool:
        return int(self.draft.grid[rule.cells].sum()) != rule.total

    def shuffle(self, groups: Iterable[Ints], rules: Iterable[Sum]) -> bool:
        """Meet the rules by moving numbers within each group of cells; whether that could be done."""
        grid, model = self.draft.grid, CpModel()
        choices: dict[int, list[tuple[cp_model.IntVar, int]]] = {}
        for group in groups:
            takes = [[model.new_bool_var("") for _ in group] for _ in group]
            for cell, row, column in zip(group.tolist(), takes, zip(*takes, strict=True), strict=True):
                model.add_exactly_one(row)
                model.add_exactly_one(column)
                choices[cell] = list(zip(row, (grid[group] - grid[cell]).tolist(), strict=True))
        for cells, total in rules:
            terms = [choice for cell in cells.tolist() for choice in choices.get(cell, ())]
            lack = total - int(grid[cells].sum())
            gained = LinearExpr.weighted_sum([take for take, _ in terms], [gain for _, gain in terms])
            model.add_linear_constraint(gained, lack, lack)
        limit = {"max_number_of_conflicts": _CONFLICTS}
        solver = make_solver({**LEAN, **limit}, int(self.random.integers(2**31)))
        self.run.stats["neighbourhoods"] += 1
        if run_solver(solver, model, self.run) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return False
        for cell, options in choices.items():
            grid[cell] += next(gain for take, gain in options if solver.boolean_value(take))
        return True

    def mend_sum(self, rule: Sum, kept: list[Sum]) -> bool:
        """Meet one rule, by giving each of its open cells a choice of others to swap with."""
        ours = self.random.permutation(rule.cells[self.draft.is_open[rule.cells]])[:_MOST_GROUPS]
        theirs = self.random.permutation(np.setdiff1d(np.flatnonzero(self.draft.is_open), rule.cells))
        groups = [np.r_[cell, theirs[i :: len(ours)][:3]] for i, cell in enumerate(ours)]
        return self.shuffle(groups, [rule, *kept])

    def mend_lines(self, lines: Ints, wrong: Ints, count: int, kept: list[Sum]) -> bool:
        """Shuffle `count` parallel lines, wrong ones first, so that two come right and none goes wrong."""
        right = np.setdiff1d(np.arange(len(lines)), wrong)
        chosen = lines[np.r_[self.random.permutation(wrong), self.random.permutation(right)][:count]]
        groups = [cells[self.draft.is_open[cells]] for cells in self.random.permutation(chosen.T)]
        exact = np.r_[chosen[: min(2, len(wrong) - 1)], chosen[len(wrong) :]]
        rules = [Sum(cells, self.draft.line_sum) for cells in exact]
        return self.shuffle([group for group in groups if len(group) > 1][:_MOST_GROUPS], rules + kept)


def mend(problem: Problem, draft: Draft, random: np.random.Generator, run: Run) -> bool:
    """Make a draft a solution, in place: first its diagonals and extra sums, then its rows, then its columns."""
    mender, rules = _Mender(draft, random, run), further_sums(problem, draft)
    if rules is None:
        return False
    for done, rule in enumerate(rules):
        if mender.wrong(rule) and not any(mender.mend_sum(rule, rules[:done]) for _ in range(_MISSES)):
            return False
    rows = np.arange(problem.size).reshape(problem.order, -1)
    for lines in (rows, rows.T):
        while len(wrong := np.flatnonzero(draft.grid[lines].sum(1) != draft.line_sum)):
            if not any(mender.mend_lines(lines, wrong, 4 + missed**2, rules) for missed in range(_MISSES)):
                return False
    return True
