"""An incremental PySAT solver in this process."""

import time
from collections.abc import Callable, Iterator, Mapping

import pysolvers
from pysat.solvers import Solver

from cpmagic.engines.sat.session import Session, poll
from cpmagic.engines.sat.solvers import SOLVERS
from cpmagic.formulas.compiler import Cnf
from cpmagic.formulas.formula import clauses_of
from cpmagic.support.run import TICK, Run

# CaDiCaL as a depth-first search that learns: it sets the lowest free variable true, and neither
# restarts nor simplifies. Since a solver must visit every square anyway, a good order beats activity.
FIXED_ORDER = {
    **dict.fromkeys(["reverse", "phase", "forcephase"], 1),
    **dict.fromkeys(["bump", "score", "restart", "stabilize", "rephase", "walk"], 0),
    **dict.fromkeys(["inprocessing", "compact", "shrink", "chrono", "eagersubsume"], 0),
}

_FEWEST_CONFLICTS = 200  # so that starting a slice never costs more than searching in it
_STEPS_AT_A_TIME = 10_000


class Inside(Session):
    """Use it off the main thread: there PySAT would install a Ctrl-C handler that can crash."""

    def __init__(
        self, cnf: Cnf, run: Run, name: str, options: Mapping[str, int] | None = None, proving: bool = False
    ) -> None:
        super().__init__(cnf, run)
        self._solver = Solver(name=name, **({"with_proof": True} if proving else {}))
        self._proving = proving
        self._interruptible = SOLVERS[name].interruptible
        self._conflicts = _FEWEST_CONFLICTS  # in one slice
        if SOLVERS[name].steerable:  # its lucky guesses would be tried again in every slice
            self._solver.configure({"lucky": 0, **(options or {})})

    def load(self) -> int:
        add, count = self._solver.solver.add_clause, 0
        for clauses in map(clauses_of, self.blocks()):
            count += len(clauses)
            for clause in clauses:
                add(clause)
        return count

    def add(self, clause: list[int]) -> None:
        self._solver.add_clause(clause)

    def solve(self, before_long: Callable[[], object] = lambda: None) -> list[int] | None:
        poll(self.run)
        verdict = self._slice()
        while verdict is None:
            before_long()
            poll(self.run)
            verdict = self._until_stopped() if self._interruptible else self._slice()
        return self._solver.get_model() if verdict else None

    def _slice(self) -> bool | None:
        """Search for about one tick. The solver holds the GIL meanwhile."""
        start = time.thread_time()
        self._solver.conf_budget(self._conflicts)
        verdict: bool | None = self._solver.solve_limited()
        if verdict is None:
            pace = min(2, 2 * TICK / max(time.thread_time() - start, 1e-6))
            self._conflicts = max(_FEWEST_CONFLICTS, int(self._conflicts * pace))
        return verdict

    def _until_stopped(self) -> bool | None:
        self._solver.conf_budget(-1)
        with self.run.on_stop(self._solver.interrupt):
            verdict: bool | None = self._solver.solve_limited(expect_interrupt=True)
        return verdict

    def proof(self) -> Iterator[str]:
        steps: list[str] = self._solver.get_proof() or []
        for start in range(0, len(steps), _STEPS_AT_A_TIME):
            yield "\n".join([*steps[start : start + _STEPS_AT_A_TIME], ""])

    def close(self) -> None:
        counted = self._solver.accum_stats()
        for key in ("conflicts", "decisions"):
            self.run.stats[key] += counted[key]
        if self._proving:
            # PySAT closes the proof's file under a C stream that it leaves open. What that stream
            # still held would later land in whichever file took over the descriptor.
            pysolvers.flushpr(self._solver.solver.prfp)
        self._solver.delete()
