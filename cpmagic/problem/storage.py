"""A problem as plain data for JSON, with 1-based cells, as checkpoints, races and exported files hold it."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from cpmagic.problem.clues import Cell
from cpmagic.problem.conditions import ExtraSum

if TYPE_CHECKING:
    from cpmagic.problem.definition import Problem

_KINDS_OF_FORMAT_1 = {
    "semi-magic", "pandiagonal", "associative", "ultramagic", "compact", "most-perfect", "concentric", "bimagic"
}  # fmt: skip


def oldest_format(problem: "Problem") -> int:
    plain_numbers = problem.scale == 1 and not problem.endless
    known_kinds = _KINDS_OF_FORMAT_1.issuperset(problem.kinds)
    return 1 if plain_numbers and known_kinds and not _keys_of_format_2(problem) else 2


def _keys_of_format_2(problem: "Problem") -> dict[str, Any]:
    """Only those in use, since a checkpoint is found by the digest of its problem."""
    nearest = problem.nearest.rows() if problem.nearest else []
    keys = {
        "where": list(problem.where),
        "unknowns": {letter: _from_one(cells) for letter, cells in problem.unknowns.items()},
        "minimize": problem.minimize,
        "maximize": problem.maximize,
        "nearest": [[problem.plain(number) for number in row] for row in nearest],
        "unit": problem.unit if problem.unit > 1 else None,
    }
    return {key: value for key, value in keys.items() if value}


def as_data(problem: "Problem") -> dict[str, Any]:
    plain = problem.plain
    return {
        "order": problem.order,
        "kinds": list(problem.kinds),
        "givens": [[row + 1, column + 1, plain(value)] for (row, column), value in problem.givens.items()],
        "numbers": _numbers_as_written(problem),
        "sum": None if problem.sum is None else plain(problem.sum),
        "repeats": problem.repeats,
        "sums": [
            {
                "cells": _from_one(extra.cells),
                "total": None if extra.total is None else plain(extra.total),
                "share": str(extra.share),
                "name": extra.name,
            }
            for extra in problem.sums
        ],
    } | _keys_of_format_2(problem)


def _numbers_as_written(problem: "Problem") -> str:
    """Decimals stay decimals, so that a square from a stored problem is shown as the user wrote it."""
    numbers = problem.numbers
    if problem.endless or numbers.scale == 1:
        return str(numbers)
    fractions = (Fraction(value, numbers.scale) for value in numbers.multiset().tolist())
    return ",".join(str(problem.plain(number)) for number in fractions)


def as_arguments(data: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **data,
        "givens": [((row - 1, column - 1), value) for row, column, value in data["givens"]],
        "sums": [ExtraSum(**extra | {"cells": _from_zero(extra["cells"])}) for extra in data["sums"]],
        "unknowns": {letter: _from_zero(cells) for letter, cells in data.get("unknowns", {}).items()},
    }


def _from_one(cells: Iterable[Cell]) -> list[list[int]]:
    return [[row + 1, column + 1] for row, column in cells]


def _from_zero(cells: Iterable[list[int]]) -> tuple[Cell, ...]:
    return tuple((row - 1, column - 1) for row, column in cells)
