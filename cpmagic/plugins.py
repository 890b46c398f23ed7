"""Adding a kind, an encoding or a strategy from a file of one's own. docs/plugins.md has an example of each.

Everything that a plug-in needs can be imported from here.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from numbers import Rational
from typing import get_args

import numpy as np

from cpmagic.analysis.constraints import Constraint
from cpmagic.analysis.form import Form, normal_form
from cpmagic.engines import STRATEGIES, Entry
from cpmagic.engines.base import EVERY_RULE, Engine, Task
from cpmagic.engines.enumeration import CellEnumeration, Enumeration
from cpmagic.formulas.encodings import register_encoding
from cpmagic.formulas.formula import Formula
from cpmagic.formulas.integers import Choice, Sum
from cpmagic.kinds import KINDS, Cells, Family, Kind, Relation, Rules
from cpmagic.result import Solution
from cpmagic.support.errors import InputError, quoted
from cpmagic.support.registry import load_plugin
from cpmagic.support.run import Run

__all__ = [
    "EVERY_RULE", "CellEnumeration", "Choice", "Constraint", "Engine", "Enumeration", "Form", "Formula", "Rules",
    "Run", "Solution", "Sum", "load_plugin", "normal_form", "register_encoding", "register_kind",
    "register_strategy",
]  # fmt: skip


def register_kind(
    name: str,
    rules: Family,
    summary: str = "",
    *,
    orders: str = "any order",
    defined: Callable[[int], bool] = lambda order: True,
) -> None:
    """`rules(grid, diagonals)` yields the `Rules` that the kind adds to the lines.

    It is asked only about orders at which the kind is `defined`, and `orders` names those in messages.
    """
    if not callable(rules):
        raise InputError(f"`rules` must be a function of a grid and a flag, not {quoted(rules)}")

    def checked(grid: Cells, diagonals: bool) -> Iterator[Rules]:
        return (_tidied(block, name, grid.size) for block in rules(grid, diagonals))

    KINDS.register(name, Kind(summary, (checked,), orders=orders, defined=defined))


def _tidied(block: Rules, kind: str, size: int) -> Rules:
    """Lists will do for arrays. A cell off the grid or a rounded share would give wrong counts in silence."""
    if not isinstance(block, Rules):
        raise InputError(f"the kind {kind} must yield Rules, not {quoted(block)}")
    cells = np.atleast_2d(block.cells)
    weights = None if block.weights is None else np.asarray(block.weights)
    if cells.ndim > 2 or (
        cells.size and (cells.dtype.kind not in "iu" or cells.min() < 0 or cells.max() >= size)
    ):
        fault = "its cells must be rows of entries of the grid"
    elif not all(isinstance(number, Rational) for number in (block.share, block.total)):
        fault = "its share and total must be whole numbers or Fractions"
    elif weights is not None and (weights.dtype.kind not in "iu" or weights.shape != cells.shape[1:]):
        fault = "it needs one whole weight for each cell of a rule"
    elif block.relation not in get_args(Relation):
        fault = f"its relation must be one of {', '.join(get_args(Relation))}"
    else:
        return replace(block, cells=cells.astype(np.int32), share=Fraction(block.share), weights=weights)
    raise InputError(f"cannot use the rule {quoted(block.label)} of the kind {kind}: {fault}")


def register_strategy(name: str, engine: type[Engine], summary: str = "", *, proves: bool = True) -> None:
    """`engine` is a subclass of `Engine`. It counts and lists if it defines `enumeration`.

    Give `proves=False` if its `solve` can never show that there is no square.
    """
    if not (isinstance(engine, type) and issubclass(engine, Engine)):
        raise InputError(f"`engine` must be a subclass of Engine, not {quoted(engine)}")
    enumerates = engine.enumeration is not Engine.enumeration
    if not enumerates and engine.solve is Engine.solve:
        raise InputError(f"the strategy {quoted(name)} must define solve or enumeration")
    tasks: tuple[Task, ...] = ("solve", "count", "list") if enumerates else ("solve",)
    STRATEGIES.register(name, Entry(engine, summary, tasks, proves))
