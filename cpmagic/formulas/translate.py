"""A problem as a formula: one variable for each cell and number, and each equation as a `Sum`."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.constraints import Constraint
from cpmagic.analysis.form import Form
from cpmagic.formulas.cardinality import at_most
from cpmagic.formulas.encodings import Encoder
from cpmagic.formulas.formula import FALSE, TRUE, Formula
from cpmagic.formulas.inequalities import at_most_total, other_than_total
from cpmagic.formulas.integers import Choice, Ladder, Sum, choice_of, digit_of, ladder_of
from cpmagic.formulas.variables import VariableMap


def open_values(form: Form) -> NDArray[np.bool_]:
    """Which numbers each cell may hold: an array (cells, numbers)."""
    problem, values = form.problem, form.problem.numbers.values()
    allowed = np.ones((problem.size, len(values)), bool)
    allowed[problem.givens.cells] = problem.givens.numbers[:, None] == values
    for cell, numbers in form.allowed.items():
        allowed[cell] = numbers.copies_of(values) > 0
    if not problem.repeats:
        settled = allowed.sum(1) == 1
        allowed[~settled] &= allowed[settled].sum(0) < problem.numbers.copies_of(values)
    return allowed


class Translation:
    """Adds a problem's parts to a formula. The cells take the first variables, in the given order."""

    def __init__(self, formula: Formula, form: Form, order: Sequence[int]) -> None:
        self.formula, self.form = formula, form
        self.problem = problem = form.problem
        width = problem.numbers.different
        formula.fresh(problem.size * width)
        sequence = list(dict.fromkeys([*order, *range(problem.size)]))
        self.map = VariableMap(problem, 1 + width * np.argsort(sequence))
        self.allowed = open_values(form)
        if not self.allowed.any(1).all():  # so that no later step meets a cell without a value
            formula.contradict()
            self.allowed[:, 0] = True
        self.table = self.map.table.astype(np.int32)
        self.cells = [
            Choice(self.map.values[allowed], row[allowed])
            for row, allowed in zip(self.table, self.allowed, strict=True)
        ]

    def place_numbers(self, amo: str) -> None:
        """One number a cell, and no number more often than it may be."""
        formula, problem = self.formula, self.problem
        formula.add(-self.table[~self.allowed])
        live = np.where(self.allowed, self.table, FALSE)
        formula.add_rows(live)
        at_most(formula, ((cell.literals, 1) for cell in self.cells), amo)
        if problem.repeats:
            return
        if (problem.spare_runs()[2] < 0).any():  # the clues alone use a number too often
            formula.contradict()
        if problem.uses_all:  # implied, but only by the pigeonhole principle, which solvers cannot see
            formula.add_rows(live.T)
        places = (column[column != FALSE] for column in live.T)
        at_most(formula, zip(places, problem.numbers.copies_of(self.map.values).tolist(), strict=True), amo)

    def add_rules(self, encoder: Encoder) -> None:
        for wanted in self._sums():
            self._add_sum(encoder, wanted)
        for constraint in self.form.constraints:
            if constraint.relation == "<=":
                at_most_total(self.formula, self._ladders(constraint), constraint.total)
            elif constraint.relation == "!=":
                other_than_total(self.formula, self._ladders(constraint), constraint.total)

    def add_parities(self) -> None:
        """Each equation modulo 2, as a chain of exclusive ors."""
        formula = self.formula
        for terms, total, *_ in self._sums():
            bits = [digit_of(formula, term, 1, 2).literals_of(np.ones(1, int)) for term in terms]
            odd = np.concatenate(bits or [np.array([FALSE])])
            chain = np.r_[TRUE if total % 2 else FALSE, formula.fresh(len(odd) - 1), FALSE]
            for a, b, c in ((-1, -1, -1), (1, 1, -1), (1, -1, 1), (-1, 1, 1)):
                formula.add(a * chain[:-1], b * odd, c * chain[1:])

    def keep_between(self, cells: Sequence[int], start: Sequence[int], stop: Sequence[int]) -> None:
        """Read as a word, these cells are at least `start` and less than `stop`. An empty word is no bound."""
        for word, sign in ((start, 1), (stop, -1)):
            agreeing: list[int] = []
            for cell, value in zip(cells, word, strict=False):
                beyond = self.table[cell, sign * self.map.values < sign * value]
                self.formula.add(*(-literal for literal in agreeing), -beyond)
                agreeing.append(self.map.variable(*divmod(cell, self.problem.order), value))
            if agreeing and sign < 0:
                self.formula.add(*(-literal for literal in agreeing))

    def _ladders(self, constraint: Constraint) -> list[Ladder]:
        """The constraint's terms. All that see a cell through one table share its ladder's variables."""
        exact = np.int64 if constraint.magnitude(self.problem.numbers) < 2**60 else object
        terms = []
        for cell, weight in constraint.terms:
            values, literals = self.cells[cell]
            entries, rungs = ladder_of(
                self.formula, choice_of(self.formula, literals, constraint.table.of(values))
            )
            term = Ladder(entries.astype(exact) * abs(weight), rungs)
            terms.append(term if weight > 0 else -term)
        return terms

    def _sums(self) -> Iterator[Sum]:
        settled = {cell: int(own.values[0]) for cell, own in enumerate(self.cells) if len(own.values) == 1}
        equations = (each.given(settled) for each in self.form.constraints if each.relation == "=")
        return map(self._sum, dict.fromkeys(equation.in_lowest_terms() for equation in equations))

    def _sum(self, equation: Constraint) -> Sum:
        """The equation over terms that start from 0 and have no common factor, in the variables' order."""
        table, weights = equation.table, equation.weights
        ordered = sorted(equation.terms, key=lambda term: self.map.firsts[term[0]])
        sign = -1 if ordered and ordered[0][1] < 0 else 1
        low, high = table.bounds(self.problem.numbers)
        step = (int(np.gcd.reduce(table.of(self.map.values) - low)) or 1) * (math.gcd(*weights) or 1)
        # A decision diagram multiplies sums by the number of terms; the rest leave more room than that.
        exact = np.int64 if sum(map(abs, weights)) * (high - low) * (len(weights) + 1) < 2**60 else object
        terms, total = [], sign * equation.total
        for cell, weight in ordered:
            values, literals = self.cells[cell]
            origin = low if sign * weight > 0 else high
            shares = (table.of(values) - origin).astype(exact) * (sign * weight) // step
            terms.append(choice_of(self.formula, literals, shares))
            total -= sign * weight * origin
        if total % step or not 0 <= total // step <= sum(int(term.values[-1]) for term in terms):
            return Sum([], 1)
        injective = not table.prime and (table.power % 2 == 1 or self.problem.numbers.low >= 0)
        different = self.problem.distinct and injective and len(set(weights)) == 1
        span = (high - low) * max(map(abs, weights), default=0) // step + 1
        return Sum(terms, total // step, span, different)

    def _add_sum(self, encoder: Encoder, wanted: Sum) -> None:
        match wanted.terms:
            case []:
                if wanted.total:
                    self.formula.contradict()
            case [only]:
                self.formula.add(-only.literals[only.values != wanted.total])
            case [first, second]:  # each settles the other, and no encoding says that better
                for one, other in ((first, second), (second, first)):
                    self.formula.add(-one.literals, other.literals_of(wanted.total - one.values))
            case _:
                encoder(self.formula, wanted)
