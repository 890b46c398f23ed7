"""Making puzzles: take a square, and blank its cells for as long as it stays the only answer.

Nothing here reads the clock but to stop, so a seed always gives the same puzzles.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cpmagic.analysis.arithmetic import contradiction
from cpmagic.analysis.windows import window_of_all
from cpmagic.kinds import PRODUCT
from cpmagic.numbers import Number, whole
from cpmagic.problem import Problem, as_problem
from cpmagic.result import Square
from cpmagic.search.finite import bounded, finite, has_infinitely_many
from cpmagic.search.solving import solve
from cpmagic.support.errors import InputError, LimitError, TimeLimitError, quoted, unknown
from cpmagic.support.limits import MAX_COUNT_ORDER, MAX_MODEL_ORDER
from cpmagic.support.progress import check_progress, text_bar
from cpmagic.support.run import Run

LEVELS = ("easy", "hard")
MAX_PUZZLES = 10_000
MAX_EFFORT = 10**9  # nodes of search for one puzzle, over all attempts at it

_ATTEMPTS = 60  # at one puzzle
_ATTEMPTS_A_SQUARE = 10  # a new square may cost far more than an attempt
_CHANGES = 20  # of a clue, in one attempt to make a puzzle impossible
_FEW_CLUES = 3  # if so few settle a square, arithmetic sees through a wrong one, unless still fewer are left
_SETUP_NODES = 500_000  # what starting a search costs, so that many small ones are bounded too
_MODEST_EFFORT = 100_000  # where an impossible puzzle stops losing clues, unless more is asked for
_SQUARE_SECONDS = 30  # to find a square to start from, if there is no time limit

Given = dict[int, Number]  # by cell


@dataclass(frozen=True, eq=False)
class Puzzle:
    """A problem whose only answer is `square`, or that has none.

    `effort` is the work of proving that: the subtractions, or else the nodes of a complete search.
    """

    problem: Problem
    square: Square | None = field(repr=False)
    effort: int

    @property
    def givens(self) -> tuple[tuple[int, int, Number], ...]:
        """The clues, as 0-based (row, column, value)."""
        return tuple((row, column, value) for (row, column), value in self.problem.givens.items())


def generate(
    problem: Problem | int,
    count: int = 1,
    clues: int | range | str | None = None,
    level: str | None = None,
    impossible: bool = False,
    seed: int = 0,
    time_limit: float | None = None,
    max_effort: int = MAX_EFFORT,
    *,
    progress: Callable[[Puzzle], object] | bool | None = None,
) -> list[Puzzle]:
    """Different puzzles with exactly one answer each or, if `impossible`, with none.

    An "easy" one yields to one subtraction at a time, and a "hard" one has no spare clue. With a range
    of `clues`, the puzzles go from its most to its fewest. `progress` is True for a bar, or a function
    that gets each puzzle as it is made.
    """
    problem = as_problem(problem).replace(minimize=None, maximize=None, nearest=None)
    run = Run(seed, 1, time_limit)
    check_progress(progress)
    count, max_effort = whole(count, "`count`"), whole(max_effort, "`max_effort`")
    if count < 1:
        raise InputError(f"`count` must be 1 or more, not {count}")
    if count > MAX_PUZZLES or problem.order > MAX_MODEL_ORDER:
        raise LimitError(f"this is past the limit of {MAX_PUZZLES:,} puzzles or of order {MAX_MODEL_ORDER}")
    if level is not None and level not in LEVELS:
        raise unknown("level", level, LEVELS)
    if level == "easy" and impossible:
        raise InputError("subtraction would show an easy puzzle to be impossible: leave out `level`")
    maker = _Maker(problem, bool(impossible), run, max_effort)
    if level is None and clues is None and not impossible:
        level = "easy" if maker.sums else "hard"
    made: dict[Problem, Puzzle] = {}
    with text_bar() as show:
        for index, wanted in enumerate(_clue_counts(clues, count, maker.problem)):
            puzzle = maker.new_puzzle(index, level, wanted, made)
            made[puzzle.problem] = puzzle
            if callable(progress):
                progress(puzzle)
            elif progress:
                show(len(made) / count, f"{len(made):,} of {count:,} puzzles")
    return list(made.values())


def _clue_counts(clues: int | range | str | None, count: int, problem: Problem) -> list[int | None]:
    """How many clues each puzzle is to have."""
    if clues is None:
        return [None] * count
    if isinstance(clues, range) and clues:
        ends = [clues[0], clues[-1]]
    elif isinstance(clues, str) and ".." in clues:
        ends = [whole(end, "each end of `clues`") for end in re.split(r"\.\.+", clues, maxsplit=1)]
    else:
        ends = [whole(clues, "`clues`")]
    if min(ends) < len(problem.givens) or max(ends) > problem.size:
        raise InputError(
            f"`clues` must be from {len(problem.givens)} to {problem.size} for this problem, not {quoted(clues)}"
        )
    return list(np.linspace(max(ends), min(ends), count).round().astype(int).tolist())


def _with_clues(problem: Problem, clues: Given) -> Problem:
    """The numbers are named, since left to themselves they would follow the clues."""
    givens = {divmod(cell, problem.order): value for cell, value in clues.items()}
    return problem.replace(givens=givens, numbers=problem.numbers, repeats=problem.repeats)


class _Maker:
    """Makes puzzles of one problem, which keep its own clues. A filled grid is taken as their answer."""

    def __init__(self, problem: Problem, impossible: bool, run: Run, max_effort: int) -> None:
        self._source, self._impossible, self._run, self._max_effort = problem, impossible, run, max_effort
        filled = len(problem.givens) == problem.size
        self.problem = _with_clues(problem, {}) if filled else problem
        self.sums = [  # the cells of each rule that gives its last blank
            cells
            for rules in problem.rules()
            if rules.plain and rules.power in (1, PRODUCT)
            for cells in rules.cells
        ]
        self._own = set(self.problem.givens.cells.tolist())
        self._random = np.random.default_rng(run.seed)
        self._spent = 0  # nodes, on this puzzle
        self._fewest = problem.size  # clues, that any search has shown to be enough

    def new_puzzle(
        self, index: int, level: str | None, wanted: int | None, made: dict[Problem, Puzzle]
    ) -> Puzzle:
        """One that is not among those `made`."""
        self._spent, reached = 0, set()
        for attempt in range(_ATTEMPTS):
            if attempt % _ATTEMPTS_A_SQUARE == 0:
                square = self._square()
            if self._run.stopped:
                raise TimeLimitError("the time limit was reached")
            puzzle = self._attempt(square, level, wanted)
            if puzzle is None:
                continue
            reached.add(len(puzzle.problem.givens))
            if wanted in (None, len(puzzle.problem.givens)) and puzzle.problem not in made:
                return puzzle
        if not reached:
            why = "each wrong clue either left a square or fell to arithmetic"
        elif wanted is None or wanted in reached:
            why = "they only repeated earlier puzzles; try a smaller `count`"
        else:
            nearest = min(reached, key=lambda clues: abs(clues - wanted))
            why = f"none had {wanted} clues, and the nearest had {nearest}"
        raise InputError(f"cannot make puzzle {index + 1} of {self.problem} in {_ATTEMPTS} attempts: {why}")

    def _square(self) -> Square:
        limited = self._run.time_limit < np.inf
        seconds = max(self._run.remaining, 1e-3) if limited else _SQUARE_SECONDS
        answer = solve(self._source, "auto", int(self._random.integers(2**31)), seconds, 1, explain=False)
        if answer.square is not None:
            return answer.square
        if answer.status == "impossible":
            raise InputError(f"{self._source} has no square to make puzzles from")
        if self._run.stopped:
            raise TimeLimitError("the time limit was reached")
        raise LimitError(
            f"no square of {self._source} was found to make puzzles from; "
            f"a `time_limit` of more than {_SQUARE_SECONDS} seconds lets the search go on"
        )

    def _attempt(self, square: Square, level: str | None, wanted: int | None) -> Puzzle | None:
        clues: Given = dict(enumerate(square.ravel().tolist()))
        fewest = 0 if wanted is None or level == "hard" else wanted
        blanks = self._subtractions()[: len(clues) - fewest]
        for cell in blanks:
            del clues[cell]
        if level == "easy":
            if not blanks and wanted is None and self.problem.order > 1:
                raise InputError(f'no cell of {self.problem} follows by subtraction; try `level="hard"`')
            return Puzzle(_with_clues(self.problem, clues), square, len(blanks))
        if not self._impossible:
            effort = self._thin(clues, 1, fewest)
            return Puzzle(_with_clues(self.problem, clues), square, effort)
        # The wrong clue goes in early: the square's near neighbours would keep many clues from going.
        effort = self._thin(clues, 1, fewest, _MODEST_EFFORT)
        while not self._spoil(clues, effort // 4):
            ours = sorted(clues.keys() - self._own)
            if not 1 < len(ours) <= _FEW_CLUES or len(clues) <= fewest:
                return None
            del clues[int(self._random.choice(ours))]
        enough = _MODEST_EFFORT if level is None and wanted is None else np.inf
        effort = self._thin(clues, 0, fewest, enough)
        if contradiction(self._finite(clues)):
            return None
        return Puzzle(_with_clues(self.problem, clues), None, effort)

    def _subtractions(self) -> list[int]:
        """Cells that can all be blank, in an order in which each is the last blank of some rule."""
        needed, blanks = np.zeros(self.problem.size, bool), []
        needed[list(self._own)] = True
        power = self.problem.sum_power
        if self.problem.line_sum(power) is None and (rules := self.problem.first_equation(power)):
            needed[rules.cells] = True  # a full line must show the sum
        for rule in self._random.permutation(len(self.sums)):
            cells = self.sums[rule]
            if len(spare := cells[~needed[cells]]):
                blanks.append(int(self._random.choice(spare)))
                needed[cells] = True
        return blanks

    def _thin(self, clues: Given, squares: int, fewest: int, enough: float = np.inf) -> int:
        """Drops each clue without which there are still so many squares. Returns the effort of those left.

        It ends early at the `fewest` clues or at `enough` effort. Otherwise it leaves no clue spare,
        since one that is needed is needed all the more once others are gone.
        """
        self._fewest = min(self._fewest, len(clues))
        _, effort = self._search(clues, squares)
        for cell in self._random.permutation(sorted(clues.keys() - self._own)).tolist():
            if len(clues) <= fewest or effort >= enough:
                break
            found, nodes = self._search({at: clues[at] for at in clues if at != cell}, squares)
            if found == squares:
                del clues[cell]
                effort, self._fewest = nodes, min(self._fewest, len(clues))
        return effort

    def _spoil(self, clues: Given, least_effort: int) -> bool:
        """Changes a clue so that no square is left, though arithmetic cannot tell. False if none would do."""
        cells, problem = sorted(clues.keys() - self._own), self._widest
        numbers = problem.scaled().numbers
        if not cells:
            return False
        values = numbers.nth(self._random.integers(numbers.different, size=_CHANGES))
        for value in problem.unscaled(values).tolist():
            change = {int(self._random.choice(cells)): value}
            if problem.distinct and value in clues.values():
                continue
            changed = clues | change
            if contradiction(self._finite(changed)):
                continue
            found, effort = self._search(changed, 0)
            if not found and effort >= least_effort:  # else the fault lies on the surface
                clues.update(change)
                return True
        return False

    @cached_property
    def _widest(self) -> Problem:
        """The problem over finite numbers, unless only a puzzle's clues bound them.

        A wrong clue is drawn from those numbers, so impossible puzzles need them finite.
        """
        return bounded(self.problem) if self._impossible else window_of_all(self.problem) or self.problem

    def _finite(self, clues: Given) -> Problem:
        return finite(_with_clues(self._widest, clues))

    def _search(self, clues: Given, most: int) -> tuple[int, int]:
        """The squares, counted until there are more than `most`, and the nodes that this took."""
        from cpmagic.analysis.plan import best_order, make_plan
        from cpmagic.analysis.symmetry import find_group
        from cpmagic.engines.cells.search import Search

        if self.problem.order > MAX_COUNT_ORDER:
            raise LimitError(f"only easy puzzles can be made past order {MAX_COUNT_ORDER}")
        puzzle, run = _with_clues(self._widest, clues), self._run.share()
        if not window_of_all(puzzle) and has_infinitely_many(puzzle):
            return most + 1, 0
        problem = finite(puzzle)
        group = find_group(problem, "none")
        order = best_order(group)
        self._spent += _SETUP_NODES
        found = 0
        for batch in Search(make_plan(problem, order), group.along(order)).slices({}, run):
            if run.stopped:
                raise TimeLimitError("the time limit was reached")
            if self._spent + run.stats["nodes"] > self._max_effort:
                raise LimitError(
                    f"a puzzle of {self.problem} needs more than {self._max_effort:,} nodes of search; "
                    f"ask for more `clues` (it got to {self._fewest}), or raise `max_effort`"
                )
            if (found := found + len(batch)) > most:
                break
        self._spent += int(run.stats["nodes"])
        return found, int(run.stats["nodes"])
