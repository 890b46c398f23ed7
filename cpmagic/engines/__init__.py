"""The table of strategies. A built-in one is the class `Strategy` in the module that its row names."""

import importlib
from typing import NamedTuple

from cpmagic.engines.base import Engine, Task
from cpmagic.support.errors import InputError, quoted, unknown
from cpmagic.support.registry import Registry


class Entry(NamedTuple):
    engine: str | type[Engine]  # a module here, which is imported when it is needed, or a plug-in's class
    summary: str
    tasks: tuple[Task, ...] = ("solve", "count", "list")
    proves: bool = True  # whether it can show that there is no square


__all__ = ["AUTO", "STRATEGIES", "Engine", "Task", "make_engine", "parse_strategy"]

AUTO = "auto"

_BUILT_IN = {
    "cpsat": Entry("cpsat.strategy", "CP-SAT, tuned, with symmetry breaking"),
    "cpsat-plain": Entry("cpsat.plain", "the textbook CP-SAT model with default parameters: the yardstick"),
    "cpsat-series": Entry(
        "series.with_cpsat", "CP-SAT enumerates the sets of rows; compiled code completes each"
    ),
    "cp": Entry("cp.strategy", "OR-Tools' propagation solver, which backtracks and learns nothing"),
    "sat": Entry("sat.strategy", "a CNF encoding on a PySAT solver or an outside binary"),
    "minizinc": Entry("minizinc.strategy", "the exported model on a solver of your MiniZinc, such as Gecode"),
    "series": Entry("series.strategy", "compiled search over whole lines as sets of numbers, up to order 5"),
    "cells": Entry("cells.strategy", "compiled cell-by-cell search that computes forced cells"),
    "lines": Entry("lines.strategy", "compiled search that lays tabulated rows and columns in turn"),
    "brute": Entry("brute.strategy", "generate and test, for contrast and for tiny problems"),
    "restarts": Entry(
        "restarts.strategy", "compiled complete search with restarts, for tight puzzles", ("solve",)
    ),
    "local": Entry(
        "local.strategy", "compiled local search, for large orders with clues", ("solve",), proves=False
    ),
    "construct": Entry(
        "construct.strategy", "classical constructions, for any order without clues", ("solve",), proves=False
    ),
}
STRATEGIES = Registry("strategy", _BUILT_IN)


def parse_strategy(text: str) -> tuple[str, dict[str, str]]:
    """`NAME:key=value,key=value` as a name and options."""
    name, _, rest = str(text).partition(":")
    name = name.strip().lower()
    if name != AUTO and name not in STRATEGIES:
        raise unknown("strategy", name, [AUTO, *STRATEGIES])
    options: dict[str, str] = {}
    for item in filter(str.strip, rest.split(",")):
        key, _, value = (piece.strip() for piece in item.partition("="))
        if not key or not value:
            raise InputError(f"cannot read the strategy option {quoted(item)}: write key=value")
        if options.setdefault(key, value) != value:
            raise InputError(f"the strategy option {quoted(key)} is given twice")
    if name == AUTO and options:
        raise InputError("auto takes no options: name the strategy that they are for")
    return name, options


def make_engine(text: str) -> Engine:
    """The engine for a strategy other than `auto`, with its options checked."""
    name, options = parse_strategy(text)
    home = STRATEGIES[name].engine
    strategy = importlib.import_module(f"{__name__}.{home}").Strategy if isinstance(home, str) else home
    engine: Engine = strategy(options)
    return engine
