"""The constraints that a search keeps track of. Here a constraint's cells are places in the search order."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from cpmagic.analysis.constraints import Constraint
from cpmagic.analysis.form import Form
from cpmagic.analysis.plan import Plan

LARGEST = 2**60  # with sums and their bounds below this, no kernel overflows


def placed(constraint: Constraint, plan: Plan) -> Constraint:
    """In lowest terms. An equation's last weight is positive, so that the cell it forces is a plain quotient."""
    terms = ((plan.order.index(cell), weight) for cell, weight in constraint.terms)
    moved = Constraint.of(terms, constraint.relation, constraint.total, constraint.table).in_lowest_terms()
    if moved.cells and moved.relation == "=" and moved.weights[-1] < 0:
        return replace(moved, weights=tuple(-weight for weight in moved.weights), total=-moved.total)
    return moved


def by_place(form: Form, plan: Plan) -> list[Constraint]:
    """The form's constraints, which alone would do, and the implied ones, which force more cells."""
    return list(dict.fromkeys(placed(each, plan) for each in [*form.constraints, *plan.implied]))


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
