"""The method `lines`: CP-SAT on a few lines of a filled grid at a time.

Shuffling some rows' numbers within their columns leaves every column's sum alone, and the reverse. So
rows and columns can be put right one family after the other, by models of a few dozen small domains.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, LinearExpr

from cpmagic.engines.cpsat.driver import LEAN, Caller
from cpmagic.engines.cpsat.methods import Settings
from cpmagic.engines.drafts import Draft, Goal, further_goals, make_draft
from cpmagic.engines.turns import Search
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.run import Run

_TUNING = LEAN | {"max_number_of_conflicts": 2000}  # another draw is cheaper than a long search
_DRAFT_COST = 1e-3  # nominal seconds
_MOST_GROUPS = 40
_MISSES = 6  # neighbourhoods in a row, each larger, that may hold no solution


class _Mender(NamedTuple):
    draft: Draft
    random: np.random.Generator
    caller: Caller

    def wrong(self, rule: Goal) -> bool:
        return int(self.draft.grid[rule.cells].sum()) != rule.total

    def shuffle(self, groups: Iterable[Ints], rules: Iterable[Goal]) -> bool:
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
        self.caller.run.stats["neighbourhoods"] += 1
        solver = self.caller.solution(model, _TUNING, int(self.random.integers(2**31)))
        if solver is None:
            return False
        for cell, options in choices.items():
            grid[cell] += next(gain for take, gain in options if solver.boolean_value(take))
        return True

    def mend_sum(self, rule: Goal, kept: list[Goal]) -> bool:
        """Meet one rule, by giving each of its open cells a choice of others to swap with."""
        ours = self.random.permutation(rule.cells[self.draft.is_open[rule.cells]])[:_MOST_GROUPS]
        theirs = self.random.permutation(np.setdiff1d(np.flatnonzero(self.draft.is_open), rule.cells))
        groups = [np.r_[cell, theirs[i :: len(ours)][:3]] for i, cell in enumerate(ours)]
        return self.shuffle(groups, [rule, *kept])

    def mend_lines(self, lines: Ints, wrong: Ints, count: int, kept: list[Goal]) -> bool:
        """Shuffle `count` parallel lines, wrong ones first, so that two come right and none goes wrong."""
        right = np.setdiff1d(np.arange(len(lines)), wrong)
        chosen = lines[np.r_[self.random.permutation(wrong), self.random.permutation(right)][:count]]
        groups = [cells[self.draft.is_open[cells]] for cells in self.random.permutation(chosen.T)]
        exact = np.r_[chosen[: min(2, len(wrong) - 1)], chosen[len(wrong) :]]
        rules = [Goal(cells, self.draft.line_sum) for cells in exact]
        return self.shuffle([group for group in groups if len(group) > 1][:_MOST_GROUPS], rules + kept)


def mend(problem: Problem, draft: Draft, random: np.random.Generator, caller: Caller) -> bool:
    """Make a draft a solution, in place: first its diagonals and extra sums, then its rows, then its columns."""
    mender, rules = _Mender(draft, random, caller), further_goals(problem, draft)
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


def search(problem: Problem, run: Run, settings: Settings) -> Search:
    """Its drafts are rough, since a solver must not be credited with a square that a formula made."""
    caller, random = Caller(run, settings.parameters), np.random.default_rng(run.seed)
    while draft := make_draft(problem, problem.numbers.multiset(), random, rough=True):
        if mend(problem, draft, random, caller):
            yield Solution("found", draft.grid.reshape(problem.order, -1))
        yield _DRAFT_COST + caller.take_cost()
