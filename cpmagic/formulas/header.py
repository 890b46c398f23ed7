"""The comments at the top of an exported file: facts for programs, then the same in words."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from cpmagic.analysis.group import Group
from cpmagic.formulas.compiler import check_cell_variables
from cpmagic.formulas.variables import VariableMap
from cpmagic.problem import Problem
from cpmagic.support.errors import InputError, quoted
from cpmagic.support.version import __version__

FORMAT = 1
MARK = "cpmagic"


class Origin(NamedTuple):
    """What a file is a model of. `part` is (k, n) for the kth of n disjoint formulas.

    `for_proof` marks a file that was written beside a proof, and that a later proof may replace.
    """

    problem: Problem
    symmetry: str = "none"
    group: Group | None = None
    part: tuple[int, int] | None = None
    for_proof: bool = False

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
    """The lines, without a comment sign. JSON in ASCII keeps users' text on one harmless line."""
    known = {"format": FORMAT, "version": __version__, "problem": origin.problem.to_dict(), **facts}
    known |= {"symmetry": origin.symmetry, "squares-per-model": origin.squares_per_model}
    if origin.part:
        known["part"] = origin.part
    if origin.for_proof:
        known["for-proof"] = True
    if cells:
        known |= {"values": cells.values.tolist(), "cells": cells.firsts.tolist()}
    yield from (f"{MARK} {key} {json.dumps(value, separators=(',', ':'))}" for key, value in known.items())
    yield f"Magic squares: {origin.problem}."
    if cells:
        yield "Variable cells[i] + k says that cell i, counted row by row from 0, holds values[k]."
        yield f"A model here means an assignment of variables 1 to {cells.count} that extends to the rest."
    yield origin.relation()
    if origin.part:
        yield "This is part {} of {}: each model of the whole is in exactly one part.".format(*origin.part)


class Header(NamedTuple):
    """What `decode` needs of those comments."""

    map: VariableMap
    part: str | None
    for_proof: bool

    @classmethod
    def read(cls, lines: Iterable[str]) -> "Header":
        """From the comments that start with the mark, less the mark."""
        texts = {words[0]: words[1] for line in lines if len(words := line.split(None, 1)) == 2}
        if not texts:
            raise InputError(f'no "c {MARK}" comments say what the variables mean; use a file from `export`')

        def fact(key: str, kind: type) -> Any:
            try:
                value = json.loads(texts[key])
            except (KeyError, ValueError, RecursionError):
                value = None
            if type(value) is not kind:
                raise InputError(f'the comment "c {MARK} {key}" is missing or damaged')
            return value

        if fact("format", int) != FORMAT:
            raise InputError(
                f"the file has format {quoted(texts['format'].strip())}, "
                f"and cpmagic {__version__} reads format {FORMAT}; a later release may read it"
            )
        problem = Problem.from_dict(fact("problem", dict))
        check_cell_variables(problem)
        firsts, width = fact("cells", list), problem.numbers.different
        if (
            fact("values", list) != problem.numbers.values().tolist()
            or any(type(first) is not int for first in firsts)
            or sorted(firsts) != list(range(1, problem.size * width + 1, width))
        ):
            raise InputError("the variable map in the comments does not fit the problem in them")
        part = " of ".join(quoted(end)[1:-1] for end in fact("part", list)[:2]) if "part" in texts else None
        return cls(
            VariableMap(problem, np.array(firsts)), part, "for-proof" in texts and fact("for-proof", bool)
        )
