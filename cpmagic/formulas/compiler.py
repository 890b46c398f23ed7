"""Choosing an encoding that fits, and the formula that users hold."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from cpmagic.analysis.constraints import Constraint
from cpmagic.analysis.form import Bounds, Form, normal_form
from cpmagic.analysis.group import Group
from cpmagic.analysis.symmetry import find_group
from cpmagic.formulas.cardinality import AT_MOST_ONE
from cpmagic.formulas.encodings import ENCODINGS, encoder
from cpmagic.formulas.formula import MAX_CLAUSES, Block, Formula, TooLargeError, clauses_of
from cpmagic.formulas.translate import Translation
from cpmagic.formulas.variables import VariableMap
from cpmagic.numbers import Number
from cpmagic.problem import Problem, as_problem
from cpmagic.result import Square
from cpmagic.support.errors import InputError, LimitError, quoted, unknown
from cpmagic.support.limits import MAX_MODEL_ORDER

AUTO = "auto"

# What `auto` means: the first of these encodings that stays within the clauses beside it.
Preferences = Sequence[tuple[str, int]]
FOR_ONE_SQUARE: Preferences = (("order", 400_000), ("radix", MAX_CLAUSES), ("binary", MAX_CLAUSES))
FOR_ALL_SQUARES: Preferences = (("direct", 1_000_000), *FOR_ONE_SQUARE)

# A cell and a number cost a clause on the cell's side and one on the number's, at the very least.
MAX_CELL_VARIABLES = MAX_CLAUSES // 4


class Slice(NamedTuple):
    """The squares in which `cells`, read as a word, are from `start` up to but not including `stop`."""

    cells: Sequence[int] = ()
    start: Sequence[int] = ()
    stop: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class Cnf:
    """A formula whose models, projected on the first `projection` variables, are squares."""

    encoding: str
    map: VariableMap
    formula: Formula = field(repr=False)

    @property
    def variables(self) -> int:
        return self.formula.variables

    @property
    def projection(self) -> range:
        """The variables that each say that a cell holds a number. All others are helpers."""
        return range(1, self.map.count + 1)

    @cached_property
    def clauses(self) -> list[list[int]]:
        """The clauses as PySAT takes them."""
        return [clause for block in self.blocks() for clause in clauses_of(block)]

    def blocks(self) -> Iterator[Block]:
        """The same clauses a few at a time, each closed by a 0, for formulas too large to hold."""
        return self.formula.blocks()

    def variable(self, row: int, column: int, value: Number | str) -> int:
        """The variable that is true when this 0-based cell holds this number."""
        return self.map.variable(row, column, value)

    def decode(self, model: Iterable[int]) -> Square:
        """The square that a model spells, verified against the problem."""
        return self.map.decode(model)

    def blocking_clause(self, model: Iterable[int]) -> list[int]:
        """The clause that rules out this model's square, whatever the helpers are, and no other square."""
        return [-int(literal) for literal in model if 0 < literal <= self.map.count]


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that goes into a formula but the encoding of its sums.

    `order` lists the cells that take the first variables; `implied` equations and `parities`
    change no model, and only help a solver.
    """

    problem: Problem
    amo: str = AUTO
    group: Group | None = None
    order: Sequence[int] = ()
    implied: Sequence[Constraint] = ()
    parities: bool = False
    bounds: Bounds = field(default_factory=dict)
    slice: Slice = field(default_factory=Slice)
    poll: Callable[[], object] = lambda: None

    def build(self, encoding: str = AUTO, preferences: Preferences = FOR_ONE_SQUARE) -> Cnf:
        """The formula, or a `LimitError` that names an encoding that fits if one does."""
        check_options(encoding, self.amo)
        check_cell_variables(self.problem)
        tried = preferences if encoding == AUTO else [(encoding, MAX_CLAUSES)]
        for name, limit in tried:
            try:
                return self._encoded(name, limit)
            except TooLargeError as error:
                refusal = (
                    f"the {'formula for' if encoding == AUTO else f'{name} encoding of'} this problem {error}"
                )
        for amo in dict.fromkeys([self.amo, AUTO]):
            for name in ("radix", "binary"):  # no other is smaller where size matters
                if amo == self.amo and (name, MAX_CLAUSES) in tried:
                    continue
                with suppress(TooLargeError):
                    replace(self, amo=amo)._encoded(name, MAX_CLAUSES)
                    how = "" if amo == self.amo else f" with amo={amo}"
                    raise LimitError(f"{refusal}; the {name} encoding would fit{how}")
        raise LimitError(f"{refusal}, and no other encoding would fit")

    def opening(self) -> Cnf:
        """The parities alone. Every square meets them, so to refute them is to show that there is none."""
        translation = self._opened(MAX_CLAUSES)
        return Cnf("parities", replace(translation.map, problem=self.problem), translation.formula)

    @cached_property
    def _form(self) -> Form:
        breaking = self.group.breaking if self.group else []
        return normal_form(self.problem.scaled()).adding([*self.implied, *breaking]).within(self.bounds)

    def _opened(self, limit: int) -> Translation:
        translation = Translation(Formula(limit, self.poll), self._form, self.order)
        if self.parities:
            translation.add_parities()
        return translation

    def _encoded(self, encoding: str, limit: int) -> Cnf:
        translation = self._opened(limit)
        translation.place_numbers(self.amo)
        translation.add_rules(encoder(encoding))
        translation.keep_between(*self.slice)
        return Cnf(encoding, replace(translation.map, problem=self.problem), translation.formula)


def exportable(problem: Problem | int) -> Problem:
    """The problem as a formula states it: over finitely many numbers, and with all its squares."""
    problem = as_problem(problem)
    if problem.endless:
        raise InputError(
            f"a formula needs a finite set of numbers, not {quoted(problem.numbers.brief())}: "
            "give `numbers` an end, as in 1..100"
        )
    if problem.objective is None:
        return problem
    logging.getLogger("cpmagic").info(
        "The objective is left out: every square is a model, not only the best. A condition can bound it."
    )
    return problem.replace(minimize=None, maximize=None, nearest=None)


def check_options(encoding: str, amo: str) -> None:
    if encoding != AUTO and str(encoding) not in ENCODINGS:
        raise unknown("encoding", encoding, [AUTO, *ENCODINGS])
    if str(amo) not in AT_MOST_ONE:
        raise unknown("at-most-one encoding", amo, AT_MOST_ONE)


def check_cell_variables(problem: Problem) -> None:
    """Refuse, before any work, a problem for which no encoding is small enough."""
    count = problem.size * problem.numbers.different
    if count > MAX_CELL_VARIABLES:
        raise LimitError(
            f"a variable for each cell and number makes {count:,}, "
            f"which is past the limit of {MAX_CELL_VARIABLES:,} in every encoding"
        )


def cell_moves(problem: Problem, symmetry: str) -> Group | None:
    """The symmetries that a formula for others to solve breaks; None if there are none.

    Complementing the numbers is left out. It takes some classes to themselves, so with it no single
    factor would turn models into squares.
    """
    if problem.order > MAX_MODEL_ORDER:
        raise LimitError(f"order {problem.order} is past the limit of {MAX_MODEL_ORDER} for a solver's model")
    if symmetry == "none":
        return None
    group = replace(find_group(problem.scaled(), symmetry), mirror=None)
    return group if group.size > 1 else None


def to_cnf(problem: Problem | int, encoding: str = AUTO, symmetry: str = "none", amo: str = AUTO) -> Cnf:
    """The problem as a formula. Unless `symmetry` breaks some, its projected models are the squares.

    `amo` names the encoding of "at most one of these", as PySAT's `EncType` does, or is "product".
    """
    problem = exportable(problem)
    check_cell_variables(problem)
    return Recipe(problem, amo, cell_moves(problem, symmetry)).build(encoding)
