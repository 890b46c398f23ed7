"""A problem as a formula: one variable for each cell and number, and each equation as a `Sum`."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from cpmagic.analysis.equations import Equation, equations, power_bounds
from cpmagic.analysis.group import Group
from cpmagic.analysis.parts import Bounds
from cpmagic.formulas.cardinality import at_most
from cpmagic.formulas.encodings import Encoder
from cpmagic.formulas.formula import FALSE, TRUE, Formula
from cpmagic.formulas.integers import Choice, Sum, choice_of, digit_of, ladder_of
from cpmagic.formulas.variables import VariableMap
from cpmagic.problem import Problem


def open_values(problem: Problem, bounds: Bounds) -> NDArray[np.bool_]:
    """Which numbers each cell may hold, given the clues and the bounds: an array (cells, numbers)."""
    values = problem.numbers.values()
    allowed = np.ones((problem.size, len(values)), bool)
    allowed[problem.givens.cells] = problem.givens.numbers[:, None] == values
    for cell, (low, high) in bounds.items():
        allowed[cell] &= (low <= values) & (values <= high)
    if not problem.repeats:
        settled = allowed.sum(1) == 1
        allowed[~settled] &= allowed[settled].sum(0) < problem.numbers.copies_of(values)
    return allowed


def without_line_sums(rules: Sequence[Equation]) -> Iterator[Equation]:
    """The same equations, with each unknown line sum replaced by the fewest cells that give it."""
    givers = sorted((rule for rule in rules if rule.line), key=lambda rule: -len(rule.cells))
    shortest = {rule.power: rule for rule in givers}
    for rule in rules:
        if not rule.line:
            yield rule
            continue
        giver = shortest[rule.power]
        weights: Counter[int] = Counter()
        for source, factor in ((rule, giver.line), (giver, -rule.line)):
            weights.update({cell: w * factor for cell, w in zip(source.cells, source.weights, strict=True)})
        cells = tuple(cell for cell, weight in weights.items() if weight)
        total = rule.total * giver.line - giver.total * rule.line
        yield Equation(cells, tuple(weights[cell] for cell in cells), total, 0, rule.power)


class Translation:
    """Adds a problem's parts to a formula. The cells take the first variables, in the given order."""

    def __init__(self, formula: Formula, problem: Problem, bounds: Bounds, order: Sequence[int]) -> None:
        self.formula, self.problem = formula, problem
        width = problem.numbers.different
        formula.fresh(problem.size * width)
        sequence = list(dict.fromkeys([*order, *range(problem.size)]))
        self.map = VariableMap(problem, 1 + width * np.argsort(sequence))
        self.allowed = open_values(problem, bounds)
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
        if problem.uses_all:  # implied, but only by the pigeonhole principle, which solvers cannot see
            formula.add_rows(live.T)
        places = (column[column != FALSE] for column in live.T)
        at_most(formula, zip(places, problem.numbers.copies_of(self.map.values).tolist(), strict=True), amo)

    def add_rules(self, encoder: Encoder, implied: Iterable[Equation]) -> None:
        for wanted in self._sums(implied):
            self._add_sum(encoder, wanted)

    def add_parities(self) -> None:
        """Each equation modulo 2, as a chain of exclusive ors."""
        formula = self.formula
        for terms, total, *_ in self._sums(()):
            bits = [digit_of(formula, term, 1, 2).literals_of(np.ones(1, int)) for term in terms]
            odd = np.concatenate(bits or [np.array([FALSE])])
            chain = np.r_[TRUE if total % 2 else FALSE, formula.fresh(len(odd) - 1), FALSE]
            for a, b, c in ((-1, -1, -1), (1, 1, -1), (1, -1, 1), (-1, 1, 1)):
                formula.add(a * chain[:-1], b * odd, c * chain[1:])

    def break_symmetry(self, group: Group) -> None:
        for a, b in group.less:
            low, high = (ladder_of(self.formula, self.cells[cell]) for cell in (a, b))
            self.formula.add(-low.rungs[:-1], high.at_least(low.values + group.gap))
        for a, b in group.capped:
            one, other = (ladder_of(self.formula, self.cells[cell]) for cell in (a, b))
            self.formula.add(-one.rungs[:-1], -other.at_least(group.pair_sum - one.values + 1))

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

    def _sums(self, implied: Iterable[Equation]) -> Iterator[Sum]:
        rules = (*without_line_sums(equations(self.problem)), *implied)
        return map(self._sum, dict.fromkeys(map(self._reduced, rules)))

    def _reduced(self, rule: Equation) -> Equation:
        """The equation in lowest terms, without the cells that are settled, in the variables' order."""
        total, terms = rule.total, []
        for cell, weight in sorted(
            zip(rule.cells, rule.weights, strict=True), key=lambda t: self.map.firsts[t[0]]
        ):
            if len(self.cells[cell].values) == 1:
                total -= weight * int(self.cells[cell].values[0]) ** rule.power
            else:
                terms.append((cell, weight))
        if not terms:
            return Equation((), (), int(total != 0))
        divisor = math.gcd(total, *(weight for _, weight in terms)) * (1 if terms[0][1] > 0 else -1)
        cells, weights = zip(*((cell, weight // divisor) for cell, weight in terms), strict=True)
        return Equation(cells, weights, total // divisor, 0, rule.power)

    def _sum(self, rule: Equation) -> Sum:
        """The equation over terms that start from 0 and have no common factor."""
        low, high = power_bounds(self.problem, rule.power)
        step = int(np.gcd.reduce(self.map.values**rule.power - low)) or 1
        step *= math.gcd(*rule.weights) or 1
        # A decision diagram multiplies sums by the number of terms; the rest leave more room than that.
        exact = (
            np.int64 if sum(map(abs, rule.weights)) * (high - low) * (len(rule.cells) + 1) < 2**60 else object
        )
        terms, total = [], rule.total
        for cell, weight in zip(rule.cells, rule.weights, strict=True):
            values, literals = self.cells[cell]
            origin = low if weight > 0 else high
            terms.append(
                choice_of(
                    self.formula, literals, (values**rule.power - origin).astype(exact) * weight // step
                )
            )
            total -= weight * origin
        if total % step or not 0 <= total // step <= sum(int(term.values[-1]) for term in terms):
            return Sum([], 1)
        injective = rule.power == 1 or self.problem.numbers.low >= 0
        different = self.problem.distinct and injective and len(set(rule.weights)) == 1
        span = (high - low) * max(map(abs, rule.weights), default=0) // step + 1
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
