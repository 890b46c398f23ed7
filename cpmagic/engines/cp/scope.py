"""What the solver's variables and sums can hold."""

from cpmagic.analysis.constraints import ITSELF, Constraint
from cpmagic.analysis.form import Form
from cpmagic.numbers import Numbers

MAX_LISTED = 2**16  # a domain with holes takes a bit for each number in its range, and a table an entry
_LARGEST = 2**62  # the solver's sums are 64-bit, and it does not report an overflow


def is_range(numbers: Numbers) -> bool:
    return numbers.different == numbers.high - numbers.low + 1


def fits(constraint: Constraint, numbers: Numbers) -> bool:
    return constraint.magnitude(numbers) < _LARGEST


def refusal(form: Form) -> str | None:
    problem = form.problem
    if not all(fits(constraint, problem.numbers) for constraint in form.constraints):
        return f"a sum in this problem could pass {_LARGEST:.1e}, which is more than its solver can hold"
    bounds_suffice = (
        (problem.distinct or problem.repeats)
        and all(map(is_range, [problem.numbers, *form.allowed.values()]))
        and all(table == ITSELF for table in form.tables)
    )
    if problem.numbers.different > MAX_LISTED and not bounds_suffice:
        return f"past {MAX_LISTED:,} different numbers, it takes only plain sums over one range"
    return None
