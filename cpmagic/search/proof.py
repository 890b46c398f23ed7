"""One square or, if there is none, a formula and a DRAT proof that anyone can check."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cpmagic.analysis.arithmetic import contradiction
from cpmagic.engines import AUTO, parse_strategy
from cpmagic.engines.sat.driver import open_session, seeded_recipe
from cpmagic.engines.sat.session import StoppedError, poll
from cpmagic.engines.sat.solvers import SOLVERS
from cpmagic.engines.sat.strategy import Strategy
from cpmagic.formats.exported import read_facts
from cpmagic.formats.text import name_of
from cpmagic.formulas.compiler import exportable
from cpmagic.formulas.dimacs import dimacs
from cpmagic.formulas.header import Origin
from cpmagic.problem import Problem
from cpmagic.result import Solution, Square
from cpmagic.search.export import write
from cpmagic.search.solving import solve
from cpmagic.support.compression import reading, split_suffix, writing
from cpmagic.support.errors import InputError, UnsupportedError
from cpmagic.support.files import PathLike, check_path
from cpmagic.support.run import Run

_SOLVER = "glucose4"  # it can be interrupted at any size, and its proofs need no converting
_QUICK_ORDER = 6

_log = logging.getLogger("cpmagic")


def _formula_path(proof: PathLike) -> Path:
    """Where the formula goes: beside the proof, as .cnf, and compressed in the same way."""
    check_path(proof, "`proof`")
    plain, compression = split_suffix(proof)
    if plain.suffix.lower() == ".cnf" or proof == "-" or (Path(proof).exists() and not Path(proof).is_file()):
        raise InputError(f"{name_of(proof)} cannot be the proof: name a file such as proof.drat")
    if not plain.parent.is_dir():
        raise InputError(f"cannot write {name_of(proof)}: there is no such directory")
    beside = plain.with_name(f"{plain.stem}.cnf{compression}")
    if beside.exists() and not _is_for_proof(beside):  # the user did not name this file
        raise InputError(
            f"{name_of(beside)} is in the way of the proof's formula: move it, or give the proof another name"
        )
    return beside


def _is_for_proof(formula: Path) -> bool:
    if formula.is_file():
        with suppress(InputError), reading(formula) as stream:
            return bool(read_facts(stream)[0].get("for-proof", bool, False))
    return False


class Prover:
    """A SAT search that leaves a proof at `path` if there is no square. Making one checks the options."""

    def __init__(self, path: PathLike, strategy: str = AUTO) -> None:
        name, options = parse_strategy(strategy)
        if name not in (AUTO, "sat"):
            raise UnsupportedError(f'{name} cannot write a proof; `strategy="sat"` can')
        self._name = strategy if options else "sat"
        self._engine = Strategy(options if "binary" in options else {"solver": _SOLVER} | options)
        self._settings = self._engine.settings("solve")
        if not self._settings.command and not SOLVERS[self._settings.solver].proofs:
            able = ", ".join(name for name, solver in SOLVERS.items() if solver.proofs)
            raise UnsupportedError(
                f"{self._settings.solver} cannot write a proof that is known to verify; {able} can"
            )
        self.path, self.formula = path, _formula_path(path)

    def search(self, problem: Problem, run: Run) -> Solution:
        problem = exportable(problem)
        if why := self._engine.refusal(problem, "solve"):
            raise UnsupportedError(f"sat cannot solve this problem: {why}", why)
        try:
            square = self._square_or_proof(problem, run)
        except StoppedError:
            return Solution("stopped", strategy=self._name)
        if square is not None:
            return Solution("found", square, self._name)
        _log.info(f"Wrote the DRAT proof to {name_of(self.path)} and its formula to {name_of(self.formula)}.")
        return Solution("impossible", strategy=self._name, reason="the proof shows it")

    def _square_or_proof(self, problem: Problem, run: Run) -> Square | None:
        """A square, or None once the proof and its formula are written."""
        settings = self._settings
        # Where the cause is parity, a solver finds it at once in the parities alone, and never among the rest.
        reason = contradiction(problem.scaled())
        recipe = replace(seeded_recipe(problem, run, settings), parities=reason is not None)
        if reason and problem.order > _QUICK_ORDER:
            _log.info(
                f"There is no square: {reason}. Looking for a proof in clauses, which may take far longer."
            )
        cnf = recipe.build(settings.encoding)
        for attempt in [recipe.opening(), cnf] if reason else [cnf]:
            with open_session(attempt, run, settings, proving=True) as session:
                if (model := session.solve()) is None:
                    origin = Origin(problem, settings.symmetry, recipe.group, for_proof=True)
                    formula = dimacs(attempt, origin, settings.amo)
                    self._write(session.proof(), formula, run)
                    return None
        assert model is not None
        return cnf.decode(model)

    def _write(self, proof: Iterable[str], formula: Iterable[str], run: Run) -> None:
        """Both files or neither."""
        with writing(self.path) as stream:
            last = ""
            for last in proof:
                poll(run)
                stream.write(last.encode())
            if not f"\n{last}".endswith("\n0\n"):  # solvers leave this out if the clauses clash as they load
                stream.write(b"0\n")
            write(formula, self.formula)


def solve_with_proof(
    problem: Problem | int,
    path: PathLike,
    strategy: str = AUTO,
    seed: int = 0,
    time_limit: float | None = None,
) -> Solution:
    """Solve by SAT. Only if there is no square, write the proof to `path` and the formula beside it."""
    return solve(problem, strategy, seed, time_limit, proof=path)
