"""CP-SAT's methods for one square, and the problems that each takes. Asking does not load the solver.

Left to itself on the whole model, CP-SAT needs luck to close the last lines. So the first three methods give
it smaller jobs. The last two take the whole model, and can prove that there is no square.
"""

import importlib
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from cpmagic.analysis.blanks import only_lines
from cpmagic.engines.turns import Method, Search
from cpmagic.problem import Problem
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run

_ROOM = 6  # blanks in an average row, beyond which a draft can usually be mended
_DIVED = range(26, 201)  # fewer blanks need no help, and more are out of reach
_VAST = 100  # numbers to a cell
_ROUNDED_ORDERS, _MOST_ENTRIES = range(5, 61), 2_000_000  # the least-squares problem is dense


class Settings(NamedTuple):
    """The user's options. `symmetry` and `order` concern the methods that solve the whole model."""

    parameters: Mapping[str, str] = MappingProxyType({})
    symmetry: str = "none"
    order: str = "solver"


def _whole_refusal(problem: Problem) -> str | None:
    return f"its model stops at order {MAX_MODEL_ORDER}" if problem.order > MAX_MODEL_ORDER else None


def _arranging_refusal(problem: Problem) -> str | None:
    if not problem.uses_all or not only_lines(problem):
        return "this method needs plain lines, and numbers that just fill the grid"
    return _whole_refusal(problem)


def _lines_refusal(problem: Problem) -> str | None:
    if problem.size - len(problem.givens) <= _ROOM * problem.order:
        return f"this method needs more than {_ROOM} blanks in an average row"
    return _arranging_refusal(problem)


def _dives_refusal(problem: Problem) -> str | None:
    if problem.size - len(problem.givens) not in _DIVED:
        return f"this method needs {_DIVED[0]} to {_DIVED[-1]} blanks"
    return _arranging_refusal(problem)


def _rounding_refusal(problem: Problem) -> str | None:
    numbers = problem.numbers
    if problem.needs or len(numbers.lows) > 1 or numbers.different <= _VAST * problem.size:
        return f"this method needs plain sums, and a range with over {_VAST} numbers to a cell"
    if problem.order not in _ROUNDED_ORDERS:
        return f"this method takes orders {_ROUNDED_ORDERS[0]} to {_ROUNDED_ORDERS[-1]}"
    if sum(len(block.cells) for block in problem.rules()) * problem.size > _MOST_ENTRIES:
        return "the problem has too many rules for this method"
    return None


# Each method's search is in the module of its name.
REFUSALS = {
    "lines": _lines_refusal,
    "rounding": _rounding_refusal,
    "dives": _dives_refusal,
    "retries": _whole_refusal,
    "whole": _whole_refusal,
}


def method(name: str, settings: Settings = Settings()) -> Method:  # noqa: B008 - it is immutable
    def search(problem: Problem, run: Run) -> Search:
        yield from importlib.import_module(f"{__package__}.{name}").search(problem, run, settings)

    return Method("cpsat", name, REFUSALS[name], search)
