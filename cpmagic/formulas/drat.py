"""DRAT proofs that a formula has no model: reading them, as text or binary, and checking them."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cpmagic.formulas.dimacs import bare_dimacs
from cpmagic.formulas.formula import Block, clauses_of
from cpmagic.support.errors import InputError, quoted
from cpmagic.support.programs import Program

_CHUNK = 2**22  # bytes of a binary proof that are converted at a time
_LAST_PLACE = 3  # four groups of seven bits hold any variable that a formula may have
_STEP_PREFIXES = {-(ord("a") // 2): "", ord("d") // 2: "d "}  # these two bytes, when read as literals


def proof_text(proof: bytes) -> Iterator[str]:
    """A proof in either form as text, a piece at a time."""
    if b"\0" not in proof:
        yield proof.decode("latin-1")
        return
    start = 0
    while start < len(proof):
        end = proof.find(b"\0", start + _CHUNK) + 1 or len(proof)  # a zero byte only ever ends a step
        yield "".join(map(_line, clauses_of(_binary_literals(proof[start:end]))))
        start = end


def _line(step: list[int]) -> str:
    if not step or step[0] not in _STEP_PREFIXES:
        raise InputError("this is not a DRAT proof: a binary step neither adds nor deletes a clause")
    return _STEP_PREFIXES[step[0]] + " ".join(map(str, [*step[1:], "0\n"]))


def _binary_literals(steps: bytes) -> Block:
    """Each is twice its variable, plus one if negative, in groups of seven bits with the lowest first."""
    raw = np.frombuffer(steps, np.uint8).astype(np.int64)
    if raw[-1]:
        raise InputError("the proof is truncated: its last step does not end")
    ends = np.flatnonzero(raw < 0x80) + 1
    starts = np.r_[0, ends[:-1]]
    places = np.arange(len(raw)) - np.repeat(starts, ends - starts)
    if places.max() > _LAST_PLACE or places[raw == 0].any():
        raise InputError("the proof is damaged: it has bytes that are no literal")
    numbers = np.add.reduceat((raw & 0x7F) << (7 * places), starts)
    return np.where(numbers % 2, -(numbers // 2), numbers // 2).astype(np.int32)


def check_proof(variables: int, blocks: Sequence[Block], proof: bytes) -> str:
    """Raise unless the proof refutes these clauses. Returns the name of the checker."""
    text = "".join(proof_text(proof))
    if program := shutil.which("drat-trim"):  # far quicker, where it is installed
        checker, fault = "drat-trim", _drat_trim_fault(program, variables, blocks, text)
    else:
        checker, fault = "dratify", _dratify_fault(variables, blocks, text)
    if fault:
        raise InputError(f"{checker} refuses the proof: {fault}")
    return checker


def _dratify_fault(variables: int, blocks: Sequence[Block], proof: str) -> str | None:
    import dratify

    formula = dratify.CNF(variables)
    for block in blocks:
        for clause in clauses_of(block):
            formula.add_dimacs(clause)
    try:
        verdict = dratify.check_proof(formula, proof)
    except ValueError as error:
        return quoted(error, 200)[1:-1]
    return None if verdict.ok else quoted(verdict.reason, 200)[1:-1]


def _drat_trim_fault(program: str, variables: int, blocks: Sequence[Block], proof: str) -> str | None:
    clauses = sum(int((block == 0).sum()) for block in blocks)
    with tempfile.TemporaryDirectory(prefix="cpmagic-") as folder:
        formula, steps = Path(folder, "formula.cnf"), Path(folder, "proof.drat")
        with formula.open("w") as stream:
            stream.writelines(bare_dimacs(variables, clauses, blocks))
        steps.write_text(proof, "latin-1")
        with Program([program, formula, steps], stdout=subprocess.PIPE, encoding="latin-1") as checker:
            printed, _ = checker.process.communicate()
    return None if "s VERIFIED" in printed.splitlines() else "it does not refute this formula"
