"""`construct`: classical constructions. Any order at once, but little choice of clues."""

from collections.abc import Mapping
from typing import ClassVar

from cpmagic.engines.base import Engine, Task
from cpmagic.engines.construct import formulas
from cpmagic.engines.turns import Entrant, Method, Search, solve_in_turns
from cpmagic.kinds import WRAPPING, implied_kinds
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run

_REGULAR_KINDS = WRAPPING | implied_kinds("ultramagic")


def _formula(problem: Problem, run: Run) -> Search:
    yield Solution("found", formulas.construct(problem, run.seed))


def _textbook_refusal(problem: Problem) -> str | None:
    return "no textbook square has these clues" if formulas.fitted(problem) is None else None


def _textbook(problem: Problem, run: Run) -> Search:
    if run.seed:  # a seed asks for another square than the textbook's, so other methods get a second first
        yield 1.0
    if (square := formulas.fitted(problem, run.seed)) is not None:
        yield Solution("found", square)


def _digits_refusal(problem: Problem) -> str | None:
    n, kinds = problem.order, implied_kinds(*problem.kinds)
    if problem.needs or problem.sums or not kinds & WRAPPING or not kinds <= _REGULAR_KINDS:
        return "it renames digits only in pandiagonal and compact squares"
    if not 7 <= n <= MAX_MODEL_ORDER or n % 4 == 2:
        return f"it knows no regular square of order {n}"
    if len(problem.givens) > 2 * n or not formulas.progression(problem):
        return "it needs few clues, and evenly spaced numbers"
    return None


def _digits(problem: Problem, run: Run) -> Search:
    from cpmagic.engines.construct import digits

    yield from digits.search(problem, run)


FORMULA = Method("construct", "formula", formulas.refusal, _formula)
TEXTBOOK = Method("construct", "textbook", _textbook_refusal, _textbook)
DIGITS = Method("construct", "digits", _digits_refusal, _digits)
_METHODS = {method.name: method for method in (FORMULA, TEXTBOOK, DIGITS)}


class Strategy(Engine):
    defaults: ClassVar[Mapping[str, str]] = {"method": "auto"}
    understands = frozenset({"squares"})

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        name = self.choice("method", ("auto", *_METHODS))
        self.methods = list(_METHODS.values()) if name == "auto" else [_METHODS[name]]

    def refusal(self, problem: Problem, task: Task) -> str | None:
        if all(method.refusal(problem) for method in self.methods):
            return self.methods[0].refusal(problem)
        return super().refusal(problem, task)

    def solve(self, problem: Problem, run: Run) -> Solution:
        return solve_in_turns([Entrant(method) for method in self.methods], problem, run)
