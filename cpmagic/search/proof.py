"""One square or, if there is none, a formula and a DRAT proof that anyone can check."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cpmagic.analysis.arithmetic import contradiction
from cpmagic.engines import AUTO, parse_strategy
from cpmagic.engines.sat.driver import Settings, seeded_recipe
from cpmagic.engines.sat.inside import Inside
from cpmagic.engines.sat.session import StoppedError, poll
from cpmagic.engines.sat.solvers import SOLVERS
from cpmagic.engines.sat.strategy import Strategy
from cpmagic.formats.text import name_of
from cpmagic.formulas.compiler import check_cell_variables
from cpmagic.formulas.dimacs import Reader, dimacs
from cpmagic.formulas.header import Origin
from cpmagic.problem import Problem, as_problem
from cpmagic.result import Solution, Square
from cpmagic.search.conflict import explained
from cpmagic.search.export import write
from cpmagic.support.compression import reading, split_suffix, writing
from cpmagic.support.errors import InputError, Interrupted, UnsupportedError
from cpmagic.support.files import PathLike
from cpmagic.support.run import Run, supervise

_SOLVER = "glucose4"  # it can be interrupted at any size, and its proofs need no converting
_LINES_AT_A_TIME = 10_000
_QUICK_ORDER = 6

_log = logging.getLogger("cpmagic")


def formula_path(proof: PathLike) -> Path:
    """Where the formula goes: beside the proof, as .cnf, and compressed in the same way."""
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
            return Reader(stream).header.for_proof
    return False


def _settings(strategy: str) -> Settings:
    name, options = parse_strategy(strategy)
    if name not in (AUTO, "sat"):
        raise UnsupportedError(f"{name} cannot write a proof; --strategy sat can")
    if "binary" in options:
        raise UnsupportedError("for an outside solver's proof, run it on a file from `cpmagic export`")
    engine = Strategy({"solver": _SOLVER} | options)
    if why := engine.unused_option("solve"):
        raise UnsupportedError(why)
    settings = engine.settings("solve")
    if not SOLVERS[settings.solver].proofs:
        able = ", ".join(name for name, solver in SOLVERS.items() if solver.proofs)
        raise UnsupportedError(f"{settings.solver} cannot write a proof that is known to verify; {able} can")
    return settings


def _square_or_proof(
    problem: Problem, run: Run, settings: Settings, path: PathLike, beside: Path
) -> Square | None:
    """A square, or None once the proof and its formula are written."""
    check_cell_variables(problem)
    # Where the cause is parity, a solver finds it at once in the parities alone, and never among the rest.
    reason = contradiction(problem)
    recipe = replace(seeded_recipe(problem, run, settings), parities=reason is not None)
    cnf = recipe.build(settings.encoding)
    if reason and problem.order > _QUICK_ORDER:
        _log.info(f"There is no square: {reason}. Looking for a proof in clauses, which may take far longer.")
    for attempt in [recipe.opening(), cnf] if reason else [cnf]:
        with Inside(attempt, run, settings.solver, proof=True) as session:
            if (model := session.solve()) is None:
                lines = session.proof()
                break
    if model is not None:
        return cnf.decode(model)
    with writing(path) as proof:  # both files or neither
        for start in range(0, len(lines), _LINES_AT_A_TIME):
            poll(run)
            proof.write("\n".join([*lines[start : start + _LINES_AT_A_TIME], ""]).encode())
        origin = Origin(problem, settings.symmetry, recipe.group, for_proof=True)
        write(dimacs(cnf, cnf.count_clauses(), origin, settings.amo), beside)
    return None


def solve_with_proof(
    problem: Problem | int,
    path: PathLike,
    strategy: str = AUTO,
    seed: int = 0,
    time_limit: float | None = None,
) -> Solution:
    """Solve by SAT. Only if there is no square, write the proof to `path` and the formula beside it."""
    problem, run = as_problem(problem), Run(seed, 1, time_limit)
    settings, beside = _settings(strategy), formula_path(path)
    answers = [Solution("stopped")]  # each better than the last, so a stop keeps the best

    def work() -> None:
        with suppress(StoppedError):
            if (square := _square_or_proof(problem, run, settings, path, beside)) is not None:
                answers.append(Solution("found", square))
                return
            _log.info(f"Wrote the DRAT proof to {name_of(path)} and its formula to {name_of(beside)}.")
            answers.append(Solution("impossible", reason="the proof shows it"))
            answers.append(explained(problem, answers[-1], run))

    interrupted = supervise(work, run).interrupted
    name = strategy if strategy.startswith("sat:") else "sat"
    answer = replace(answers[-1], strategy=name, seconds=run.seconds, stats=dict(run.stats))
    if answer.status == "stopped":
        answer = replace(answer, reason="interrupted" if interrupted else "the time limit was reached")
    if interrupted:
        raise Interrupted(answer)
    return answer
