"""The working that a person would write: one unknown at a time, each from as few rules as will do."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from cpmagic.analysis.forcing import MOST_BLANKS, forcing, solved, whole_row
from cpmagic.analysis.remainders import Remainder, remainders
from cpmagic.analysis.simplex import ONE, Affine, combined
from cpmagic.numbers import Number, simplest
from cpmagic.problem import Problem
from cpmagic.result import Solution

Mix = dict[int, int]  # some equations by index, each with its factor

_MOST_PAIRED = 100  # equations among which every pair is tried
_MOST_TERMS = 12  # in a line; more are added up first
_MOST_NAMES = 6


class Step(NamedTuple):
    variable: int  # a cell, or the index after the last cell for the line sum
    value: Number
    mix: Mix


class _Work:
    """The equations, with the numbers found so far taken out."""

    def __init__(self, problem: Problem) -> None:
        self.equations = [each for each in remainders(problem) if each.rules.relation == "="]
        self.forms = [each.form for each in self.equations]
        self._holders: dict[int, list[int]] = defaultdict(list)
        for index, form in enumerate(self.forms):
            for variable in form:
                self._holders[variable].append(index)
        self._ready = [index for index, form in enumerate(self.forms) if _has_one_unknown(form)]

    def take(self, mix: Mix) -> Step:
        form = combined((factor, self.forms[index]) for index, factor in mix.items())
        variable = max(form)
        value = -form.get(ONE, Fraction(0)) / form[variable]
        for index in self._holders[variable]:
            rest = dict(self.forms[index])
            rest[ONE] = rest.get(ONE, 0) + rest.pop(variable) * value
            self.forms[index] = rest if rest[ONE] else combined([(1, rest)])
            if _has_one_unknown(rest):
                heapq.heappush(self._ready, index)
        return Step(variable, simplest(value), mix)

    def contradicted(self, step: Step | None = None) -> int | None:
        """An equation that fails: any, or one of those that a step has just changed."""
        indices = range(len(self.forms)) if step is None else self._holders[step.variable]
        return next((index for index in indices if self.forms[index].keys() == {ONE}), None)

    def single(self) -> Mix | None:
        """The first equation with one unknown."""
        while self._ready:
            if _has_one_unknown(self.forms[index := heapq.heappop(self._ready)]):
                return {index: 1}
        return None

    def pair(self) -> Mix | None:
        """Two equations whose difference has one unknown."""
        for first, second in combinations(range(min(len(self.forms), _MOST_PAIRED)), 2):
            if _has_one_unknown(combined([(1, self.forms[first]), (-1, self.forms[second])])):
                return {first: 1, second: -1}
        return None

    def several(self) -> Mix | None:
        """Elimination, with a further column for each equation that records its part in each result."""
        marked = [form | {ONE - 1 - index: Fraction(1)} for index, form in enumerate(self.forms)]
        unknowns = sorted(
            {variable for form in self.forms for variable in form if variable > ONE}, reverse=True
        )
        mixes = [
            {ONE - 1 - mark: factor for mark, factor in form.items() if mark < ONE}
            for form in solved(marked, unknowns).values()
            if max(form) <= ONE
        ]
        return whole_row(min(mixes, key=len)) if mixes else None


def _has_one_unknown(form: Affine) -> bool:
    return len(form) - (ONE in form) == 1


class _Writer:
    """Spells steps out with the numbers of the grid."""

    def __init__(self, problem: Problem, equations: list[Remainder], steps: list[Step]) -> None:
        self.problem, self.equations = problem, equations
        clues = problem.givens
        numbers = clues.numbers.tolist() if clues.scale == 1 else map(clues.number, range(len(clues)))
        self.values: dict[int, Number] = dict(zip(clues.cells.tolist(), numbers, strict=True))
        self.values |= {ONE: 1} | {step.variable: step.value for step in steps}
        if (line_sum := problem.line_sum()) is not None:
            self.values[problem.size] = line_sum
        self.letters = {cell: letter for letter, cells in problem.unknowns.items() for cell in cells}

    def name(self, variable: int) -> str:
        if variable == self.problem.size:
            return "the line sum"
        row, column = divmod(variable, self.problem.order)
        return self.letters.get((row, column), f"r{row + 1}c{column + 1}")

    def rule(self, index: int) -> dict[int, Number]:
        """An equation as it was stated, with no clue subtracted."""
        rules, number, _ = self.equations[index]
        cells = rules.cells[number].tolist()
        terms: dict[int, Number] = defaultdict(int, {self.problem.size: -rules.share, ONE: -rules.total})
        weights = [1] * len(cells) if rules.weights is None else rules.weights.tolist()
        for cell, weight in zip(cells, weights, strict=True):
            terms[cell] += weight
        return terms

    def sum_text(self, terms: list[tuple[Number, Number]]) -> str:
        """Pairs of a factor and a number as 45 − 19 − 2 × 7, with what is added before what is taken away."""
        spell, text = self.problem.spell, ""
        if len(terms) > _MOST_TERMS:
            added = [factor * number for factor, number in terms if factor > 0]
            taken = [-factor * number for factor, number in terms if factor < 0]
            terms = [(sign, sum(part)) for sign, part in ((1, added), (-1, taken)) if part]
        for factor, number in sorted(terms, key=lambda term: term[0] < 0):
            term = f"({spell(number)})" if number < 0 and (text or factor != 1) else spell(number)
            if abs(factor) != 1:
                term = f"{abs(factor)} × {term}"
            if text:
                text += f" {'+' if factor > 0 else '−'} {term}"
            else:
                text = term if factor > 0 else f"−{term}"
        return text or "0"

    def line(self, step: Step) -> str:
        equation: dict[int, Number] = defaultdict(int)
        for index, factor in step.mix.items():
            for variable, weight in self.rule(index).items():
                equation[variable] += factor * weight
        divisor = equation.pop(step.variable)
        sign = -1 if divisor > 0 else 1
        total = sign * equation.pop(ONE)
        terms = [(sign * weight, self.values[variable]) for variable, weight in equation.items() if weight]
        if total:
            terms.insert(0, (1, total) if total > 0 else (-1, -total))
        working = self.sum_text(terms)
        if abs(divisor) != 1:
            by = f"({abs(divisor)})" if divisor.denominator > 1 else abs(divisor)
            working = f"({working}) ÷ {by}" if " " in working else f"{working} ÷ {by}"
        names = [self.equations[index].name(self.problem.order) for index in sorted(step.mix)]
        value = self.problem.spell(step.value)
        result = value if working == value else f"{working} = {value}"
        return f"{_listed(names)}: {result}, which is {self.name(step.variable)}"

    def failure(self, index: int) -> str:
        equation = self.rule(index)
        target = -equation.pop(ONE) - equation.pop(self.problem.size) * self.values.get(self.problem.size, 0)
        terms = [(weight, self.values[cell]) for cell, weight in equation.items()]
        total, spell = sum(weight * number for weight, number in terms), self.problem.spell
        name = self.equations[index].name(self.problem.order)
        return f"{name}: {self.sum_text(terms)} = {spell(total)}, but it must be {spell(target)}"


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMES:
        return f"{', '.join(names[:2])} and {len(names) - 2:,} more rules together"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]} together"


def _worked(problem: Problem, eliminating: bool) -> tuple[_Writer, list[Step], int | None]:
    """The steps up to the first equation that fails, and that equation if there is one."""
    work, steps = _Work(problem), []
    wrong = work.contradicted()
    while wrong is None and (mix := work.single() or work.pair() or (eliminating and work.several())):
        steps.append(work.take(mix))
        wrong = work.contradicted(steps[-1])
    return _Writer(problem, work.equations, steps), steps, wrong


def failing_sum(problem: Problem) -> str | None:
    """A rule that the clues and the forced numbers break, spelled out, if a person would soon come to one."""
    writer, _, wrong = _worked(problem, eliminating=problem.order <= _MOST_PAIRED)
    return None if wrong is None else writer.failure(wrong)


def working(problem: Problem, answer: Solution) -> Iterator[str]:
    """A line for each number that the sums force, and then a word on how the rest of the `answer` came."""
    blanks, line_sum = problem.size - len(problem.givens), problem.line_sum()
    if problem.sum is None and line_sum is not None:
        total, share = (problem.spell(number) for number in (line_sum * problem.order, line_sum))
        yield f"all the numbers add up to {total}: {total} ÷ {problem.order} = {share}, which is the line sum"
    if blanks <= MOST_BLANKS:
        writer, steps, wrong = _worked(problem, eliminating=forcing(problem) is not None)
        yield from map(writer.line, steps)
        if wrong is not None:
            yield writer.failure(wrong)
            return
        blanks -= sum(step.variable < problem.size for step in steps)
    if blanks and answer.strategy in ("arithmetic", "elimination"):
        yield "the sums force no further blank, and no search was needed"
    elif blanks:
        left = "the last blank" if blanks == 1 else f"the other {blanks:,} blanks"
        outcome = {"found": "found", "impossible": "ruled out every choice for", "stopped": "did not settle"}
        yield f"the sums force no further blank: a search {outcome[answer.status]} {left}"
