"""Counting the states at each distance, and the sets that repeated squaring makes."""

import logging
import math
from collections.abc import Callable

from cpmagic.cube.forecast import EFFORT, PILOT, budget, forecast, next_fits
from cpmagic.cube.group import Group
from cpmagic.cube.layers import Search
from cpmagic.cube.memory import in_units
from cpmagic.cube.notation import spell
from cpmagic.cube.results import Doubling, Ending, Exploration, OnProgress
from cpmagic.cube.supervision import check_count, supervised
from cpmagic.support.errors import LimitError, quoted
from cpmagic.support.run import Run

log = logging.getLogger("cpmagic")

MAX_ROUNDS = 1000


def order(group: str = "3x3x3", moves: str | None = None) -> int:
    """The exact number of states that `moves` can reach."""
    return Group(group, moves).order


def explore(
    group: str = "3x3x3",
    moves: str | None = None,
    metric: str = "htm",
    depth: int | None = None,
    *,
    workers: int | None = None,
    time_limit: float | None = None,
    progress: OnProgress | None = None,
) -> Exploration:
    """Count the states at each distance from the solved one, up to `depth`.

    Without a depth, a group that fits in memory is finished. A larger one is searched for a few
    seconds or, given a time limit, for as long as that and the memory last. Raises `LimitError`
    for a depth that will not fit.
    """
    run = Run(workers=workers, time_limit=time_limit)
    if depth is not None:
        check_count("the depth", depth)
    cube = Group(group, moves)
    steps = cube.steps(metric)
    search = Search(cube, steps, run)

    def work() -> Ending:
        if depth is not None:
            return _reach(search, depth, f"depth {depth}", lambda fits: f"the deepest that fits is {fits}")
        _pilot(search, math.inf)
        return _advance(search, _default_depth(search))

    def result(ended: Ending) -> Exploration:
        return Exploration(group, spell(steps), cube.order, ended, run.seconds, tuple(search.levels))

    return supervised(search, work, result, progress)


def doubling(
    rounds: int,
    group: str = "3x3x3",
    moves: str | None = None,
    *,
    workers: int | None = None,
    time_limit: float | None = None,
    progress: OnProgress | None = None,
) -> Doubling:
    """The sizes of a set that starts as `moves` and, each round, gains every product of two members.

    After r rounds it holds the products of 1 to 2**r moves, which a search to that depth counts.
    """
    run = Run(workers=workers, time_limit=time_limit)
    check_count("the number of rounds", rounds)
    if rounds > MAX_ROUNDS:
        raise LimitError(f"{quoted(rounds)} rounds is past the limit of {MAX_ROUNDS:,}")
    cube = Group(group, moves)
    search = Search(cube, cube.moves, run)
    # The search starts from the solved state, but the set gains that only as a product of moves.
    solved_from = 2 if any(move.inverse in cube.moves for move in cube.moves) else 4

    def work() -> Ending:
        return _reach(
            search,
            2 ** int(rounds),
            f"round {rounds}",
            lambda fits: f"the last that fits is round {max(fits.bit_length() - 1, 0)}",
        )

    def result(ended: Ending) -> Doubling:
        depths = [level.states for level in search.levels]
        lengths = [
            2**done for done in range(rounds + 1) if 2**done < len(depths) or sum(depths) == cube.order
        ]
        sizes = [sum(depths[1 : length + 1]) + (length >= solved_from) for length in lengths]
        return Doubling(group, spell(cube.moves), cube.order, ended, run.seconds, sizes)

    return supervised(search, work, result, progress)


def _reach(search: Search, depth: int, goal: str, instead: Callable[[int], str]) -> Ending:
    """Search to `depth`, or refuse as soon as the first layers show that it will not fit."""
    _pilot(search, depth)
    if search.unseen and search.depth < depth:
        costs, free = [cost for cost in forecast(search) if cost.depth <= depth], budget(search)
        if costs[-1].to_count > free:
            fits = max((cost.depth for cost in costs if cost.to_count <= free), default=search.depth)
            raise LimitError(
                f"{goal} needs about {in_units(costs[-1].to_count)} of memory, "
                f"and {in_units(free)} is available; {instead(fits)}"
            )
    return _advance(search, depth)


def _pilot(search: Search, depth: float) -> None:
    while search.unseen and search.depth < depth and search.sizes[-1].sum() < PILOT:
        search.advance()


def _default_depth(search: Search) -> float:
    costs, free = list(forecast(search)), budget(search)
    if not search.unseen or costs[-1].to_count <= free:
        return math.inf
    fitting = [cost for cost in costs if cost.to_count <= free]
    deepest = search.depth + len(fitting)
    log.info("The whole group will not fit in memory; a search to depth %d will.", deepest)
    if search.run.time_limit < math.inf:
        return deepest
    return next((cost.depth - 1 for cost in fitting if cost.carried > EFFORT), deepest)


def _advance(search: Search, depth: float) -> Ending:
    while search.unseen and search.depth < depth:
        keep = search.depth + 1 < depth
        if not next_fits(search, keep):
            return "memory"
        search.advance(keep)
    return "finished"
