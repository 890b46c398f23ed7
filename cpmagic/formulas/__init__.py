"""Problems as formulas: CNF encodings, the files that hold them, and answers read back."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cpmagic.formulas.compiler import Cnf, to_cnf

__all__ = ["Cnf", "to_cnf"]


def __getattr__(name: str) -> Any:
    """Loads the compiler on first use, so that the table of encodings is quick to import."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cpmagic.formulas import compiler

    return getattr(compiler, name)
