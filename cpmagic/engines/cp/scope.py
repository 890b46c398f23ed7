"""What the solver's variables and sums can hold."""

from cpmagic.analysis.constraints import ITSELF, Constraint
from cpmagic.analysis.form import Form
from cpmagic.analysis.group import Group
from cpmagic.analysis.plan import Plan

MAX_LISTED = 2**16  # different numbers, where the model needs an entry for each
_LARGEST = 2**62  # the solver's sums are 64-bit, and it does not report an overflow


def _fits(constraint: Constraint, form: Form) -> bool:
    return constraint.magnitude(form.problem.numbers) < _LARGEST


def refusal(form: Form) -> str | None:
    problem = form.problem
    if not all(_fits(constraint, form) for constraint in form.constraints):
        return f"a sum in this problem could pass {_LARGEST:.1e}, which is more than its solver can hold"
    if problem.numbers.different <= MAX_LISTED:
        return None
    if any(table != ITSELF for table in form.tables):
        return f"it takes powers and products of at most {MAX_LISTED:,} different numbers"
    if not problem.distinct and not problem.repeats:
        return f"it counts the copies of at most {MAX_LISTED:,} different numbers"
    return None


def strengthened(plan: Plan, group: Group) -> Form:
    """The plan's form with symmetry broken, and with those implied equations that the solver can hold."""
    return plan.form.adding([*group.breaking, *(each for each in plan.implied if _fits(each, plan.form))])
