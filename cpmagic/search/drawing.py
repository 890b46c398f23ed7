"""Some squares of a problem that has too many to list, by solving it again and again.

At such orders a search in a fixed order may never reach its first square.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from itertools import count

import numpy as np

from cpmagic.analysis.arithmetic import narrowed
from cpmagic.analysis.symmetry import dihedral
from cpmagic.engines import AUTO, parse_strategy
from cpmagic.engines.auto.solving import entrants
from cpmagic.engines.turns import solve_in_turns
from cpmagic.numbers import Ints
from cpmagic.problem import Problem
from cpmagic.result import Batch
from cpmagic.search.choice import find_square
from cpmagic.support.run import Run
from cpmagic.verify import valid

_MOST_CLASSES = 2_000_000  # each is remembered, in about 100 bytes
_MOST_REPEATS = 10  # in a row, after which a method is taken to have nothing new
_FEW_CLASSES = 5  # after so many, the list is long enough to repay compiling
_MOVES = 48  # of each sort, tried on each square


def _line_move(problem: Problem, random: np.random.Generator) -> Ints:
    """Permutes the rows and the columns alike, keeping opposite ones opposite and those with clues in place."""
    n, lines = problem.order, np.arange(problem.order)
    fixed = np.concatenate(np.divmod(problem.givens.cells, n))
    free = np.setdiff1d(lines[: n // 2], np.r_[fixed, n - 1 - fixed])
    images = random.permutation(free)
    lines[free] = np.where(random.random(len(free)) < 0.5, images, n - 1 - images)
    lines[n - 1 - free] = n - 1 - lines[free]
    return np.asarray((n * lines[:, None] + lines).ravel())


def _torus_move(problem: Problem, random: np.random.Generator) -> Ints:
    """Scales and reflects the grid as a torus, about the first clue or else about any cell."""
    n, lines = problem.order, np.arange(problem.order)
    origin = divmod(problem.givens.cells[0] if problem.givens else random.integers(n * n), n)
    step = random.choice(lines[np.gcd(lines, n) == 1])
    down, across = np.meshgrid(lines - origin[0], lines - origin[1], indexing="ij")
    if random.random() < 0.5:
        down, across = across, down
    if random.random() < 0.5:
        down = -down
    return np.asarray((origin[0] + step * down) % n * n + (origin[1] + step * across) % n).ravel()


class Drawing:
    def __init__(self, problem: Problem, strategy: str) -> None:
        self.problem, self._strategy = problem, strategy
        self.impossible = False
        self._seen: set[bytes] = set()

    def _class_of(self, square: Batch) -> tuple[bytes, Batch]:
        """A name for the square's class, and its squares, least first."""
        images = sorted(set(map(tuple, square.ravel()[dihedral(self.problem)].tolist())))
        squares = np.array(images, np.int64)
        return hashlib.blake2b(squares[0].tobytes(), digest_size=16).digest(), squares

    def _moves(self, random: np.random.Generator) -> Ints:
        """Permutations of the cells that often take one square to another, at far less cost than a search."""
        moves = [move(self.problem, random) for move in (_line_move, _torus_move) for _ in range(_MOVES)]
        return np.unique([np.arange(self.problem.size), *moves], axis=0)

    def classes(self, run: Run) -> Iterator[tuple[str, Batch]]:
        """Different classes, each with the strategy that found it, or a square that was moved to make it."""
        problem = narrowed(self.problem) or self.problem
        moves, repeats = self._moves(np.random.default_rng(run.seed)), Counter[tuple[str, str]]()
        for attempt in count():
            with run.limited(run.remaining, seed=(run.seed + attempt) % 2**31) as trial:
                if parse_strategy(self._strategy)[0] == AUTO:
                    table = entrants(problem, run, compiled=attempt >= _FEW_CLASSES)
                    fresh = [entrant for entrant in table if repeats[entrant.method[:2]] < _MOST_REPEATS]
                    answer = solve_in_turns(fresh, problem, trial)
                else:
                    answer = find_square(self.problem, trial, self._strategy)
            if answer.square is None:
                self.impossible = answer.status == "impossible"
                return
            before, moved = len(self._seen), answer.square.ravel()[moves]
            for square in moved[valid(problem, moved)]:
                name, squares = self._class_of(square)
                if name not in self._seen:
                    self._seen.add(name)
                    yield answer.strategy, squares
            method = answer.strategy, answer.method
            repeats[method] = 0 if len(self._seen) > before else repeats[method] + 1
            if repeats[method] > _MOST_REPEATS or len(self._seen) >= _MOST_CLASSES:
                return

    def unseen(self, batch: Batch) -> Batch:
        """The squares whose class has not been drawn."""
        if not self._seen:
            return batch
        return batch[[self._class_of(square)[0] not in self._seen for square in batch]]
