"""Making walks, and learning from trial walks how many nodes to keep at each level."""

import math
from typing import NamedTuple

import numpy as np

from cpmagic.engines.sampling import kernel
from cpmagic.engines.sampling.guide import make_guide
from cpmagic.engines.sampling.kernel import NEVER
from cpmagic.engines.sampling.tables import Floats, Levels, make_levels, make_supply
from cpmagic.problem import Problem
from cpmagic.support.run import Run
from cpmagic.verify import verified

WORK_A_SECOND = 4e8  # roughly; walks are sized by work, not time, so that a seed decides them

_GROWTH = 1.5  # of each trial's width over the last
_NARROWEST = 8
_FAN = 3000.0  # the most by which the widest level may outgrow the top
_SOON = 2.0  # levels widen from where a node has about so many completions
_POWER = 0.8  # and as this power of the tree does
_SLACK = 4.0  # how far a level may overshoot its width before its step grows


class Schedule(NamedTuple):
    """See `kernel.Walk`."""

    steps: Floats
    caps: Floats


class Findings(NamedTuple):
    """What a finished walk met. The totals are logarithms of weights; the counts are plain."""

    mass: Floats
    nodes: Floats
    squares: float
    fixed: float
    squares_met: int
    fixed_met: int
    work: int


class Tuning(NamedTuple):
    """What the trials learned. `whole` is the work of a walk that keeps every node, as a logarithm."""

    schedule: Schedule
    whole: float
    squares_met: int


class Sampler:
    """A problem's tree, which needs at least one level. Several threads may walk it at once."""

    def __init__(self, problem: Problem, levels: Levels) -> None:
        self.problem, self.levels, self.depth = problem, levels, len(levels.free)
        self.supply = make_supply(problem, levels)
        self.guide = make_guide(problem, levels, self.supply)

    def _root(self) -> kernel.Path:
        rows, supply = self.depth + 1, self.supply
        return kernel.Path(
            grid=self.levels.start.copy(),
            left=supply.left.copy(),
            partial=np.tile(self.levels.constants, (rows, 1)),
            means=np.tile(self.guide.means, (rows, 1)),
            sums=np.zeros((rows, kernel.SUMS)),
            unused=np.tile(supply.listed, (rows, 1)),
            unused_count=np.full(rows, len(supply.listed)),
            children=np.zeros((rows, supply.most), np.int64),
            children_count=np.zeros(rows, np.int64),
            weights=np.zeros((rows, supply.most)),
            masses=np.zeros(supply.most),
        )

    def walk(self, schedule: Schedule, random: np.random.Generator, run: Run) -> Findings | None:
        """One walk, or None if the run stopped first."""
        walk = kernel.Walk(
            *schedule,
            credit=random.random(self.depth),
            mass=np.full(self.depth, NEVER),
            nodes=np.full(self.depth, NEVER),
            fixed=np.full(1, NEVER),
            counts=np.zeros(3, np.int64),
            square=self.levels.start.copy(),
        )
        if not kernel.run_walk(self.levels, self.supply, self.guide, self._root(), walk, random, run.flag):
            return None
        work, squares, fixed = walk.counts.tolist()
        if squares:
            verified(self.problem, walk.square[None], "sampling")
        return Findings(walk.mass, walk.nodes, walk.nodes[-1], walk.fixed[0], squares, fixed, work)

    def whole(self) -> Schedule:
        """The schedule that keeps every node."""
        return Schedule(np.full(self.depth, NEVER), np.full(self.depth, math.inf))

    def _schedule(self, mass: Floats, nodes: Floats, width: float) -> Schedule:
        """Keep `width` nodes a level while each has many completions, and more where most are dead ends."""
        nodes = nodes - np.cumsum(np.log(self.supply.strides))
        widest = np.maximum.accumulate(nodes.clip(0))
        narrow = max(nodes[-1] - math.log(_SOON), widest[-1] - math.log(_FAN))
        widths = math.log(width) + _POWER * (widest - narrow).clip(0)
        # Only its cap thins a level that no trial has reached, and a run of loose ones would swell the tree.
        return Schedule(mass - widths, np.where(mass > NEVER, widths + math.log(_SLACK), math.log(width)))

    def tune(self, work: float, random: np.random.Generator, run: Run) -> Tuning | None:
        """A schedule for walks of about so much work, from ever wider trials. None if the run stopped."""
        schedule = Schedule(np.full(self.depth, NEVER), np.full(self.depth, math.log(_GROWTH)))
        totals, widths, width, met = np.full((2, self.depth), NEVER), 0.0, 1.0, 0
        while found := self.walk(schedule, random, run):
            totals = np.logaddexp(totals, np.array([found.mass, found.nodes]) + math.log(width))
            widths, met = widths + width, met + found.squares_met
            mass, nodes = totals - math.log(widths)
            size = np.logaddexp.reduce(nodes, initial=0)
            if width >= _NARROWEST and (found.work >= work or math.log(width) > size + 5):
                whole = size + math.log(100) if (self.supply.strides == 1).all() else math.inf
                return Tuning(self._schedule(mass, nodes, width), whole, met)
            width *= _GROWTH
            schedule = self._schedule(mass, nodes, width)
        return None


def warm_up() -> None:
    """Load the kernel, or compile it, by walking a tiny tree."""
    problem = Problem(3)
    levels = make_levels(problem)
    assert levels is not None
    sampler = Sampler(problem, levels)
    sampler.walk(sampler.whole(), np.random.default_rng(0), Run())
