"""PySAT's solvers, and what each can be trusted with."""

from typing import NamedTuple

from cpmagic.support.errors import InputError


class SolverCrashError(InputError):
    """A solver in another process ended without an answer."""


class Solver(NamedTuple):
    """A solver that is not `incremental` gets one process for each call. One that cannot be interrupted
    is given a few conflicts at a time. One that is `steerable` can be made to branch in a fixed order."""

    summary: str
    incremental: bool = True
    interruptible: bool = True
    steerable: bool = False
    proofs: bool = False


SOLVERS = {
    "cadical103": Solver("CaDiCaL 1.0.3", interruptible=False, proofs=True),
    "cadical153": Solver("CaDiCaL 1.5.3", interruptible=False, steerable=True, proofs=True),
    "cadical195": Solver("CaDiCaL 1.9.5", interruptible=False, steerable=True, proofs=True),
    "cadical300": Solver("CaDiCaL 3.0.0", interruptible=False, steerable=True, proofs=True),
    "ergo": Solver("Ergo"),
    "gluecard3": Solver("Glucose 3.0 with cardinality constraints"),
    "gluecard4": Solver("Glucose 4.1 with cardinality constraints"),
    "glucose3": Solver("Glucose 3.0"),
    "glucose4": Solver("Glucose 4.1", proofs=True),
    "glucose42": Solver("Glucose 4.2.1"),
    "kissat404": Solver("Kissat 4.0.4", incremental=False, interruptible=False),
    "lingeling": Solver("Lingeling", incremental=False, interruptible=False),
    "maplechrono": Solver("MapleLCMDistChronoBT"),
    "maplecm": Solver("MapleCM"),
    "maplesat": Solver("MapleCOMSPS_LRB"),
    "mergesat3": Solver("MergeSat 3.0"),
    "minicard": Solver("Minicard"),
    "minisat22": Solver("MiniSat 2.2"),
    "minisat-gh": Solver("MiniSat, from its repository"),
    "minisatep": Solver("MiniSat 2.2 with external propagators"),
}
