"""Why a problem is impossible: which clues and conditions conflict, and which one clue would mend it.

The verdict is known already, so all of this has a small budget, and says so when that runs out.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from cpmagic.analysis.arithmetic import contradiction, contradiction_without_clues
from cpmagic.analysis.clashes import clashing_clues
from cpmagic.engines import AUTO
from cpmagic.numbers import Number
from cpmagic.problem import Clues, Problem, place
from cpmagic.result import Solution
from cpmagic.search.choice import find_square
from cpmagic.support.errors import InputError, quoted
from cpmagic.support.run import Run

Find = Callable[[Problem, Run], Solution]
Mend = tuple[int, Number]  # a clue's cell, and the number that it should hold

_CPU_SECONDS = 1.0  # for the whole explanation
_TRIAL_SECONDS = 0.5  # for each search within it
_MEND_SECONDS = 5.0  # for the one call that looks for a mend, which its limit on work ends well before
_MOST_CLUES = 20  # a longer conflict is not worth a search for each clue
_SOLVER_ORDER = 20  # up to here, CP-SAT's model of the problem without its clues is quick to build


class _Conflict(NamedTuple):
    """Some of a problem's clues, by cell, and of its conditions and extra sums, by position."""

    cells: Sequence[int]
    conditions: Sequence[int]
    sums: Sequence[int]

    def without(self, field: str, item: int) -> "_Conflict":
        return self._replace(**{field: [other for other in getattr(self, field) if other != item]})

    def applied_to(self, problem: Problem) -> Problem:
        clues = problem.givens
        kept = clues.cells.searchsorted(self.cells)
        return problem.replace(
            givens=Clues(problem.order, clues.cells[kept], clues.numbers[kept], clues.scale),
            where=[problem.where[index] for index in self.conditions],
            sums=[problem.sums[index] for index in self.sums],
            numbers=problem.numbers,  # by default, these two depend on the clues
            repeats=problem.repeats,
        )

    def names(self, problem: Problem) -> tuple[str, ...]:
        sums = (problem.sums[index].name or f"extra sum {index + 1}" for index in self.sums)
        return (*(problem.where[index] for index in self.conditions), *sums)


class _Inquiry:
    """Searches of parts of an impossible problem, within one budget."""

    def __init__(self, problem: Problem, run: Run, find: Find) -> None:
        self.problem, self._run, self._find = problem, run, find
        self.whole = _Conflict(
            problem.givens.cells.tolist(), range(len(problem.where)), range(len(problem.sums))
        )
        self._deadline = time.thread_time() + _CPU_SECONDS

    @property
    def spent(self) -> bool:
        return self._run.stopped or time.thread_time() > self._deadline

    @contextmanager
    def trial(self, seconds: float = _TRIAL_SECONDS) -> Iterator[Run]:
        with self._run.limited(seconds, workers=1) as trial:
            trial.stats = trial.share().stats  # the search's own statistics stay as they are
            yield trial

    def _answer(self, part: _Conflict) -> Solution:
        try:
            with self.trial() as trial:
                return self._find(part.applied_to(self.problem), trial)
        except InputError:  # past a limit, or a free square that has lost the equation for its line sum
            return Solution("stopped")

    def shrunk(self, conflict: _Conflict) -> tuple[_Conflict, bool]:
        """Drops whatever the conflict survives without. Also says whether every trial was made and decided."""
        minimal = len(conflict.cells) <= _MOST_CLUES
        for field in ("conditions", "sums", "cells") if minimal else ("conditions", "sums"):
            for item in getattr(conflict, field):
                if self.spent:
                    return conflict, False
                status = self._answer(conflict.without(field, item)).status
                if status == "impossible":
                    conflict = conflict.without(field, item)
                minimal &= status != "stopped"
        return conflict, minimal

    def mend(self, suspects: Sequence[int]) -> Mend | None:
        """A clue that mends the puzzle is in every conflict, so only the suspects need be tried."""
        for cell in suspects:
            if self.spent:
                break
            if (square := self._answer(self.whole.without("cells", cell)).square) is not None:
                return cell, square.item(cell)
        return None


def _find(problem: Problem, run: Run) -> Solution:
    """An explanation is not worth compiling for, unless the problem is too large for CP-SAT."""
    return find_square(problem, run, "cpsat" if problem.order <= _SOLVER_ORDER else AUTO)


def _by_solver(inquiry: _Inquiry, suspects: list[int]) -> tuple[list[int], Mend | None, bool]:
    """Fewer suspects, the mend, and whether it is settled that there is one or none: a call or two for each."""
    from cpmagic.engines.cpsat.core import conflicting_cells, with_one_clue_changed

    problem, mend = inquiry.problem, None
    with inquiry.trial(_MEND_SECONDS) as trial:
        changed = with_one_clue_changed(problem, trial)
    if (square := changed.square) is not None:
        mend = next(
            (cell, square.item(cell))
            for cell, clue in problem.givens.by_cell().items()
            if square.item(cell) != clue
        )
    if len(suspects) > problem.order:
        with inquiry.trial() as trial:
            suspects = conflicting_cells(problem, suspects, trial)
    return suspects, mend, changed.status != "stopped"


def _summary(problem: Problem, conflict: _Conflict) -> str:
    clues, names = len(conflict.cells), conflict.names(problem)
    if not clues and not names:
        found = "a complete search found that no square meets the rules"
        return f"{found}, even without clues" if problem.givens else found
    claims = []
    if clues:
        claims.append("has this clue" if clues == 1 else f"has these {clues} clues")
    if names:
        claims.append("meets " + " and ".join(quoted(name, 80) for name in names))
    claim = f"no square {' and '.join(claims)}"
    return claim if clues + len(names) == 1 else f"{claim} together"


def explained(problem: Problem, answer: Solution, run: Run, find: Find | None = None) -> Solution:
    """An `impossible` answer with its reason, its conflict, and the clue to change if one is enough.

    A problem with fractions or endless numbers needs a `find` that can decide such problems.
    """
    inquiry, cause = _Inquiry(problem, run, find or _find), answer.reason
    suspects, mend, mend_settled, clash = list(inquiry.whole.cells), None, False, None
    if find is None:
        cause = contradiction(problem) or cause
        if contradiction_without_clues(problem):
            suspects = []
        elif clash := clashing_clues(problem):
            suspects = list(clash.cells)
        if suspects and problem.order <= _SOLVER_ORDER:
            suspects, mend, mend_settled = _by_solver(inquiry, suspects)
    conflict, minimal = inquiry.shrunk(inquiry.whole._replace(cells=suspects))
    if not mend_settled:
        mend = inquiry.mend(conflict.cells)

    if clash and minimal and len(conflict.cells) < len(clash.cells):
        # The cause speaks of clues that have no part in the conflict. One line's are still easy to check.
        is_short = len(clash.cells) <= problem.order
        cause = f"{clash.reason}; in fact {_summary(problem, conflict)}" if is_short else None
    if (
        mend and not clash and len(conflict.cells) > _MOST_CLUES
    ):  # so many clues would only hide the one to change
        cause = cause or f"no square has all {len(problem.givens)} clues"
        conflict = conflict._replace(cells=[])
    clauses, n, clues = [cause or _summary(problem, conflict)], problem.order, problem.givens
    if minimal and not cause and len(conflict.cells) > 1:
        clauses.append("leave out any one and the rest fit")
    if mend:
        wrong, right = (problem.spell(number) for number in (clues[divmod(mend[0], n)], mend[1]))
        clauses.append(f"with {right} in place of {wrong} at {place(mend[0], n)}, there is a square")
    if not minimal:
        clauses.append("the search for a smaller conflict was cut short")
    return replace(
        answer,
        reason="; ".join(clauses),
        conflict=tuple((*divmod(cell, n), clues[divmod(cell, n)]) for cell in sorted(conflict.cells)),
        conflicting_conditions=conflict.names(problem),
        mend=mend and (*divmod(mend[0], n), mend[1]),
    )
