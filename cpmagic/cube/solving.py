"""Shortest solutions, by meeting in the middle.

A scramble g has a solution of a + b steps if "x, then g" is y for some x at distance a and some y at
distance b: undo y, then do x. So one search from the solved state serves as both halves.
"""

import math

from cpmagic.cube.buckets import Product
from cpmagic.cube.forecast import EFFORT, next_fits
from cpmagic.cube.geometry import SOLVED, Array, inverse
from cpmagic.cube.group import Group
from cpmagic.cube.layers import Search
from cpmagic.cube.notation import Move, parse_moves, spell
from cpmagic.cube.results import Ending, OnProgress, Solved
from cpmagic.cube.supervision import check_count, supervised
from cpmagic.support.errors import WrongAnswerError
from cpmagic.support.run import Run


def solve(
    scramble: str,
    group: str = "3x3x3",
    moves: str | None = None,
    metric: str = "htm",
    depth: int | None = None,
    *,
    workers: int | None = None,
    time_limit: float | None = None,
    progress: OnProgress | None = None,
) -> Solved:
    """The order of `scramble`, and a shortest solution of at most `depth` steps.

    With neither a depth nor a time limit, the search gives up after a few seconds.
    """
    run = Run(workers=workers, time_limit=time_limit)
    if depth is not None:
        check_count("the depth", depth)
    cube = Group(group, moves)
    steps, scrambling = cube.steps(metric), parse_moves(scramble)
    scrambled = cube.state(*scrambling)
    state, element_order = cube.as_held(scrambled), cube.element_order(scrambled)
    if state not in cube:
        return Solved(group, spell(steps), cube.order, "finished", run.seconds, element_order, None, None)
    search = Search(cube, steps, run, remembers=True)
    meeting = _Meeting(search, {step: cube.state(step) for step in steps}, state)

    def work() -> Ending:
        unbounded = depth is None and time_limit is None
        longest, effort = math.inf if depth is None else depth, EFFORT if unbounded else math.inf
        return meeting.deepen(longest, effort, _backwards(scrambling))

    def result(ended: Ending) -> Solved:
        found = meeting.solution
        if found is not None and not cube.is_solved(cube.state(*scrambling, *found)):
            raise WrongAnswerError("the solution that was found does not solve the scramble")
        solution = None if found is None else spell(found)
        return Solved(
            group, spell(steps), cube.order, ended, run.seconds, element_order, solution, meeting.at_least
        )

    return supervised(search, work, result, progress)


def _backwards(moves: list[Move]) -> list[Move]:
    return [move.inverse for move in reversed(moves)]


class _Meeting:
    """Tries each length from 0 up, so the first solution is a shortest one."""

    def __init__(self, search: Search, steps: dict[Move, Array], state: Array) -> None:
        self.search, self.steps, self.state = search, steps, state
        self.at_least = 0
        self.solution: list[Move] | None = None

    def deepen(self, longest: float, effort: float, known: list[Move]) -> Ending:
        """`known` is a solution in any moves. Once nothing is shorter, it saves the dearest sweep."""
        search, near = self.search, 0
        # Only one image of y is stored, so every image of g is tried. Inversion swaps the factors.
        images = [(each.image(self.state), each.inverts) for each in search.buckets.symmetries]
        links = search.buckets.links(
            [Product(g, SOLVED) if swap else Product(SOLVED, g) for g, swap in images]
        )
        while (middle := search.meet(near, search.depth, links)) is None:
            self.at_least += 1
            if self.at_least > longest:
                return "finished"
            if self.at_least == len(known) and all(move in self.steps for move in known):
                self.solution = known
                return "finished"
            # One more step goes to whichever half makes it cheaper.
            to_grow = search.arriving(search.depth, search.links).sum() if next_fits(search) else math.inf
            to_scan = search.arriving(near + 1, links).sum() if near < search.depth else math.inf
            if min(to_grow, to_scan) == math.inf:
                return "memory"
            effort -= min(to_grow, to_scan)
            if effort < 0:
                return "effort"
            if to_grow < to_scan:
                search.advance()
            else:
                near += 1
        self.solution = self._through(middle, near)
        return "finished"

    def _through(self, middle: Array, near: int) -> list[Move]:
        for symmetry in self.search.buckets.symmetries:
            y = symmetry.image(middle)
            x = inverse(self.state)[y]
            if self.search.has(near, x):
                return self._undo(y, self.search.depth) + _backwards(self._undo(x, near))
        raise WrongAnswerError("the two halves of the solution do not meet")

    def _undo(self, state: Array, distance: int) -> list[Move]:
        """The steps that lead home from a state at that distance."""
        path = []
        for depth in reversed(range(distance)):
            path.append(
                next(step for step, effect in self.steps.items() if self.search.has(depth, effect[state]))
            )
            state = self.steps[path[-1]][state]
        return path
