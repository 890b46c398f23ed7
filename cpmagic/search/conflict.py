"""Why a problem is impossible: the arithmetic where that is enough, else a minimal set of clues."""

from dataclasses import replace

from cpmagic.analysis.arithmetic import contradiction, contradiction_without_clues
from cpmagic.analysis.clashes import clashing_clues
from cpmagic.problem import Problem
from cpmagic.result import Solution, Status
from cpmagic.search.choice import find_square
from cpmagic.support.limits import MAX_MODEL_ORDER
from cpmagic.support.run import Run

_TRIAL_SECONDS = 5.0  # for each search that tries to leave clues out
_ASIDE_SECONDS = 6.0  # for all of them together, when arithmetic has given a reason already
_MOST_DOUBTS = 3  # such searches left undecided before the rest of the clues are kept untried
_MOST_CLUES = 200  # a longer conflict is not worth a search for each clue


def explained(problem: Problem, answer: Solution, run: Run) -> Solution:
    """An `impossible` answer with its reason and conflict."""
    if reason := contradiction_without_clues(problem):
        return replace(answer, reason=reason)
    clash, clues = clashing_clues(problem), problem.givens.by_cell()
    cells, minimal = list(clash.cells if clash else clues), True
    given_twice = clash and not problem.repeats and len({clues[cell] for cell in cells}) == 1 < len(cells)
    if cells and not given_twice:
        with run.limited(_ASIDE_SECONDS if clash else run.remaining) as aside:
            aside.stats = run.share().stats  # the search's own statistics stay as they are
            cells, minimal = _shrunk(problem, cells if clash else _core(problem, aside), aside)
    if clash and (len(cells) == len(clash.cells) or not minimal):
        reason = clash.reason + ("" if minimal else "; fewer clues may conflict too")
    elif not cells:
        reason = "a complete search found that no square meets the rules"
        reason += ", even without clues" if clues else ""
    elif len(cells) == 1:
        reason = "no square has this clue"
    elif minimal:
        reason = f"no square has these {len(cells)} clues together; leave out any one and the rest fit"
    else:
        reason = f"no square has these {len(cells)} clues together; the search for fewer was cut short"
    conflict = tuple((*divmod(cell, problem.order), clues[cell]) for cell in cells)
    return replace(answer, reason=reason, conflict=conflict)


def _core(problem: Problem, run: Run) -> list[int]:
    core = None
    if problem.order <= MAX_MODEL_ORDER:
        from cpmagic.engines.cpsat.core import conflicting_cells

        with run.limited(_TRIAL_SECONDS) as trial:
            core = conflicting_cells(problem, trial)
    return problem.givens.cells.tolist() if core is None else core


def _shrunk(problem: Problem, cells: list[int], run: Run) -> tuple[list[int], bool]:
    """Drops each clue that the conflict survives without. Also says whether every trial was decided."""
    if len(cells) > _MOST_CLUES:
        return cells, False
    clues, doubts = problem.givens.by_cell(), 0
    for cell in tuple(cells):
        if doubts == _MOST_DOUBTS or run.stopped:
            return cells, False
        others = [other for other in cells if other != cell]
        status = _status(problem.replace(givens={divmod(c, problem.order): clues[c] for c in others}), run)
        doubts += status == "stopped"
        if status == "impossible":
            cells = others
    return cells, not doubts


def _status(problem: Problem, run: Run) -> Status:
    if contradiction(problem):
        return "impossible"
    with run.limited(_TRIAL_SECONDS) as trial:
        return find_square(problem, trial).status
