"""What enumeration and solving ask of a solver, wherever it runs."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from types import TracebackType
from typing import Self

import numpy as np

from cpmagic.formulas.compiler import Cnf
from cpmagic.formulas.formula import Block, shuffled
from cpmagic.support.run import Run


class StoppedError(Exception):
    """The run was stopped while a formula was being built, loaded or solved."""


def poll(run: Run) -> None:
    if run.stopped:
        raise StoppedError


class Session(ABC):
    """A solver that holds one formula. Leaving its `with` block frees it and records its statistics."""

    def __init__(self, cnf: Cnf, run: Run) -> None:
        self.cnf, self.run = cnf, run

    def blocks(self) -> Iterator[Block]:
        """The clauses. Any seed but 0 reorders them, which changes what even a steered solver learns."""
        random = np.random.default_rng(self.run.seed)
        for block in self.cnf.blocks():
            yield from shuffled(block, random) if self.run.seed else [block]

    @abstractmethod
    def load(self) -> int:
        """Take in the formula, and return how many clauses it has."""

    @abstractmethod
    def solve(self, before_long: Callable[[], object] = lambda: None) -> Sequence[int] | None:
        """A model that starts with the cells' literals in order; None if there is none.

        `before_long` is called if the search is not over in a moment.
        """

    @abstractmethod
    def add(self, clause: list[int]) -> None: ...

    @abstractmethod
    def proof(self) -> Iterator[str]:
        """The text of a DRAT proof, a piece at a time, once `solve` has found no model in a proving session."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        start = time.perf_counter()
        try:
            clauses = self.load()
        except BaseException:
            self.close()
            raise
        self.run.stats.update(variables=self.cnf.variables, clauses=clauses)
        self.run.stats["build_seconds"] += time.perf_counter() - start
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()
