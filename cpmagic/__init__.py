"""Magic squares on SAT and CP solvers. docs/python.md describes these names; each loads on first use."""

import importlib
from typing import TYPE_CHECKING, Any

from cpmagic.support.errors import (
    CpmagicError,
    InputError,
    Interrupted,
    LimitError,
    TimeLimitError,
    UnsupportedError,
    WrongAnswerError,
)
from cpmagic.support.version import __version__

if TYPE_CHECKING:
    from cpmagic.engines.cpsat.model import to_cpsat
    from cpmagic.formats.load import load
    from cpmagic.formulas import to_cnf
    from cpmagic.plugins import load_plugin, register_encoding, register_kind, register_strategy
    from cpmagic.problem import ExtraSum, Problem
    from cpmagic.result import Check, Count, Solution
    from cpmagic.search.catalogue import strategies
    from cpmagic.search.checking import check_all
    from cpmagic.search.counting import count
    from cpmagic.search.estimate import Estimate, estimate
    from cpmagic.search.export import Export, decode, export, export_folder
    from cpmagic.search.generation import Puzzle, generate
    from cpmagic.search.listing import Listing, squares
    from cpmagic.search.solving import solve
    from cpmagic.verify import check

_HOMES = {
    "engines.cpsat.model": ("to_cpsat",),
    "formulas": ("to_cnf",),
    "formats.load": ("load",),
    "plugins": ("load_plugin", "register_encoding", "register_kind", "register_strategy"),
    "problem": ("ExtraSum", "Problem"),
    "result": ("Check", "Count", "Solution"),
    "search.counting": ("count",),
    "search.listing": ("Listing", "squares"),
    "search.solving": ("solve",),
    "search.catalogue": ("strategies",),
    "search.checking": ("check_all",),
    "search.estimate": ("Estimate", "estimate"),
    "search.export": ("Export", "decode", "export", "export_folder"),
    "search.generation": ("Puzzle", "generate"),
    "verify": ("check",),
}

__all__ = [
    "Check", "Count", "CpmagicError", "Estimate", "Export", "ExtraSum", "InputError", "Interrupted", "LimitError",
    "Listing", "Problem", "Puzzle", "Solution", "TimeLimitError", "UnsupportedError", "WrongAnswerError",
    "__version__", "check", "check_all", "count", "decode", "estimate", "export", "export_folder", "generate", "load",
    "load_plugin", "register_encoding", "register_kind", "register_strategy", "solve", "squares", "strategies",
    "to_cnf", "to_cpsat",
]  # fmt: skip

_MODULES = ("compare", "cube", "plugins")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
