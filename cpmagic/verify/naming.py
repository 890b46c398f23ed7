"""Naming every kind that grids are, many at a time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.kinds import KINDS, Rules, rules_of
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.result import Batch
from cpmagic.verify.squares import (
    LineSum,
    Mask,
    columns_of,
    line_sums_by,
    magnitude,
    meets,
    numerators_of,
    sums_of,
    uses_allowed_numbers,
)


def _obey(columns: NDArray[Any], blocks: Iterable[Rules], chosen: Ints, first_row: NDArray[Any]) -> Ints:
    """Those of the `chosen` squares that obey the rules. Each is dropped as soon as it breaks one."""
    largest = magnitude(columns)
    equations: dict[int, Rules] = {}
    for rules in blocks:
        if rules.share and rules.relation == "=":
            equations.setdefault(rules.power, rules)
        for batch in _in_growing_pieces(rules):
            if not len(chosen):
                return chosen
            own = columns if len(chosen) == columns.shape[1] else columns[:, chosen]
            line_sum: LineSum = first_row[chosen]
            if rules.power != 1 and rules.power in equations:
                line_sum = line_sums_by(own, equations[rules.power], largest)
            met = [meets(sums, batch, line_sum).all(0) for _, sums in sums_of(own, batch, largest)]
            chosen = chosen[np.logical_and.reduce(met)]
    return chosen


def _in_growing_pieces(rules: Rules) -> Iterator[Rules]:
    """The first few rules, which most squares break, and then the rest."""
    yield replace(rules, cells=rules.cells[:2])
    if len(rules.cells) > 2:
        yield replace(rules, cells=rules.cells[2:])


def kinds_of(squares: Batch) -> dict[str, Mask]:
    """For "normal" and every kind but `free`, which of these grids, an array (squares, cells), are of it."""
    numerators, scale = numerators_of(squares)
    columns = columns_of(numerators)
    n, everyone = math.isqrt(len(columns)), np.arange(len(squares))
    first_row = line_sums_by(columns, next(rules_of(n, ())), magnitude(columns))
    semi_magic = _obey(columns, rules_of(n, ["semi-magic"]), everyone, first_row)
    magic = _obey(columns, islice(rules_of(n, ()), 2, None), semi_magic, first_row)
    whole_and_positive = np.flatnonzero(((columns > 0) & (columns % scale == 0)).all(0))
    normal = np.intersect1d(magic, whole_and_positive, assume_unique=True)
    found = {"normal": normal[uses_allowed_numbers(Problem(n), columns[:, normal] // scale)]}
    for name, kind in KINDS.items():
        if name == "free" or not kind.defined(n):
            continue
        if name == "multiplicative":
            found[name] = _obey(columns, rules_of(n, [name]), whole_and_positive, first_row)
            continue
        # Franklin's own squares lack the diagonals, and are named all the same.
        lined = magic if kind.diagonals and name != "franklin" else semi_magic
        further = islice(rules_of(n, [name]), 4 if kind.diagonals else 2, None)
        scaled = (replace(rules, total=rules.total * scale**rules.power) for rules in further)
        found[name] = _obey(columns, scaled, lined, first_row) if len(lined) else lined
    return {name: np.isin(everyone, chosen, kind="table") for name, chosen in found.items()}
