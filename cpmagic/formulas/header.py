"""The comments at the top of an exported file: facts for programs, then the same in words."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cpmagic.analysis.group import Group
from cpmagic.formats.exported import MARK, Facts
from cpmagic.formulas.compiler import check_cell_variables
from cpmagic.formulas.variables import VariableMap
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.support.errors import InputError
from cpmagic.support.version import __version__


class Origin(NamedTuple):
    """What a file is a model of. `part` is (k, n) for the kth of n disjoint formulas.

    `for_proof` marks a file that was written beside a proof, and that a later proof may replace.
    """

    problem: Problem
    symmetry: str = "none"
    group: Group | None = None
    part: tuple[int, int] | None = None
    for_proof: bool = False
    title: str = ""

    @property
    def squares_per_model(self) -> int | None:
        """None where numbers repeat, since some squares are then their own images."""
        if self.group is None:
            return 1
        return self.group.size if self.problem.distinct else None

    def relation(self) -> str:
        """How models relate to squares."""
        if self.group is None:
            return "No symmetry is broken: the models are exactly the squares."
        broken = f"{self.group.size} symmetries are broken"
        if self.squares_per_model:
            return f"{broken}: each model stands for exactly {self.squares_per_model} squares."
        return (
            f"{broken}, in part as numbers repeat: every square is the image of at least one model, "
            "but counting the models does not count the squares."
        )


def comments(origin: Origin, cells: VariableMap | None, facts: Mapping[str, Any]) -> Iterator[str]:
    """The lines, without a comment sign."""
    shuffled = cells is not None and cells.renaming is not None
    known: dict[str, Any] = {"format": 2 if shuffled else origin.problem.format, "version": __version__}
    if origin.title:
        known["title"] = origin.title
    known |= {"problem": origin.problem.to_dict(), **facts}
    known |= {"symmetry": origin.symmetry, "squares-per-model": origin.squares_per_model}
    if origin.part:
        known["part"] = origin.part
    if origin.for_proof:
        known["for-proof"] = True
    if origin.problem.scale > 1:
        known["scale"] = origin.problem.scale
    if cells:
        known["values"] = cells.values.tolist()
        known |= {"variables": cells.table.tolist()} if shuffled else {"cells": cells.firsts.tolist()}
    yield from (f"{MARK} {key} {_one_line(value)}" for key, value in known.items())
    yield f"Magic squares: {origin.problem}."
    if origin.problem.scale > 1:
        yield f"Every number below is {origin.problem.scale} times the problem's, which makes it whole."
    if cells:
        variable = "variables[i][k]" if shuffled else "cells[i] + k"
        yield f"Variable {variable} says that cell i, counted row by row from 0, holds values[k]."
        yield f"A model here means an assignment of these {cells.count} variables that extends to the rest."
    yield origin.relation()
    if origin.part:
        yield "This is part {} of {}: each model of the whole is in exactly one part.".format(*origin.part)


def _one_line(value: object) -> str:
    """JSON in ASCII keeps users' text harmless. drat-trim would take the word "cnf" in it for the header."""
    return json.dumps(value, separators=(",", ":")).replace(" cnf", " \\u0063nf")


def variable_map(problem: Problem, facts: Facts) -> VariableMap:
    """The map that these comments wrote."""
    check_cell_variables(problem)
    width = problem.numbers.different
    cells = VariableMap(problem, 1 + width * np.arange(problem.size))
    if "variables" in facts.texts:
        table = _whole_numbers(facts.get("variables", list), cells.table.shape)
        fits = table is not None and table.min() > 0 and len(np.unique(table)) == cells.count
    else:
        table = _whole_numbers(facts.get("cells", list), cells.firsts.shape)
        fits = table is not None and np.array_equal(np.sort(table), cells.firsts)
    if table is None or not fits or facts.get("values", list) != cells.values.tolist():
        raise InputError("the variable map in the comments does not fit the problem in them")
    return (
        replace(cells, firsts=table) if table.ndim == 1 else replace(cells, renaming=np.r_[0, table.ravel()])
    )


def _whole_numbers(nested: list[Any], shape: tuple[int, ...]) -> Ints | None:
    try:
        array = np.array(nested)
    except ValueError:
        return None
    return array if array.shape == shape and array.dtype == np.int64 else None
