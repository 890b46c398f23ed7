"""The constraints that a search keeps track of. Here a constraint's cells are places in the search order."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from cpmagic.analysis.constraints import ITSELF, Constraint
from cpmagic.analysis.form import Form
from cpmagic.analysis.plan import Plan

LARGEST = 2**60  # with sums and their bounds below this, no kernel overflows


def _tidy(constraint: Constraint) -> Constraint:
    """In lowest terms. An equation's last weight is positive, so that the cell it forces is a plain quotient."""
    tidy = constraint.in_lowest_terms()
    if tidy.cells and tidy.relation == "=" and tidy.weights[-1] < 0:
        return replace(tidy, weights=tuple(-weight for weight in tidy.weights), total=-tidy.total)
    return tidy


def placed(constraint: Constraint, plan: Plan) -> Constraint:
    terms = ((plan.order.index(cell), weight) for cell, weight in constraint.terms)
    return _tidy(Constraint.of(terms, constraint.relation, constraint.total, constraint.table))


def _substituted(constraint: Constraint, equation: Constraint) -> Constraint:
    """The constraint without the equation's last cell, which has the weight 1 there."""
    if constraint.table != ITSELF or equation.cells[-1] not in constraint.cells or constraint == equation:
        return constraint
    times = constraint.weights[constraint.cells.index(equation.cells[-1])]
    terms = [*constraint.terms, *((cell, -times * weight) for cell, weight in equation.terms)]
    return _tidy(Constraint.of(terms, constraint.relation, constraint.total - times * equation.total))


def _with_pairs_folded(constraints: list[Constraint]) -> list[Constraint]:
    """A cell that one earlier cell settles is left to that one in all other sums, which then prune sooner."""
    for index in range(len(constraints)):
        pair = constraints[index]
        if pair.is_linear_equation and len(pair.cells) == 2 and abs(pair.weights[0]) == pair.weights[1] == 1:
            constraints = [_substituted(each, pair) for each in constraints]
    return [each for each in dict.fromkeys(constraints) if each.cells or not each.holds_for(0)]


def by_place(form: Form, plan: Plan) -> list[Constraint]:
    """The form's constraints, which alone would do, and the implied ones, which force more cells."""
    return _with_pairs_folded([placed(each, plan) for each in [*form.constraints, *plan.implied]])


def worth_tracking(constraints: Iterable[Constraint]) -> list[Constraint]:
    """Those that force a cell come first, the simplest in front.

    One for each forced cell implies all the others. A second still prunes enough to pay for itself.
    """
    kept, forcing = [], Counter[int]()
    for each in sorted(
        constraints, key=lambda c: (not c.is_linear_equation, abs(c.weights[-1]), len(c.cells))
    ):
        if each.is_linear_equation:
            forcing[each.cells[-1]] += 1
        if not each.is_linear_equation or forcing[each.cells[-1]] <= 2:
            kept.append(each)
    return kept


def looking_ahead(tracked: list[Constraint]) -> Iterator[Constraint]:
    """For a cell that is forced through other forced cells, its equation in the cell that was last chosen.

    With that, a mask drops the choices that would force a used number before any grid is made for them.
    """
    direct: dict[int, Constraint] = {}  # for the cells forced since the last choice
    chosen = -1
    for place in range(max((each.cells[-1] for each in tracked), default=-1) + 1):
        own = [each for each in tracked if each.is_linear_equation and each.cells[-1] == place]
        if not own:
            direct, chosen = {}, place
        elif own[0].weights[-1] == 1:
            equation = own[0]
            for earlier in reversed(direct.values()):
                equation = _substituted(equation, earlier)
            direct[place] = equation
            is_pair = equation.cells[-2:] == (chosen, place) and abs(equation.weights[-2]) == 1
            if is_pair and len(own[0].cells) > 2 and all(each.cells[-2:] != (chosen, place) for each in own):
                yield equation
