"""The best square for an objective, and the proof that none is better.

Several methods take turns of growing length. Each may find a cheaper square, or raise the bound below
which there is none. The square is optimal once the two meet.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from cpmagic.analysis.arithmetic import contradiction
from cpmagic.analysis.costs import Cost, Distance, LineProduct, WeightedSum, cost_of
from cpmagic.analysis.relaxation import relaxation
from cpmagic.analysis.windows import window_of_all
from cpmagic.engines import AUTO, make_engine, parse_strategy
from cpmagic.numbers import Number
from cpmagic.problem import Problem
from cpmagic.result import Solution, Square
from cpmagic.search.deciding import ELIMINATION, Report
from cpmagic.search.endless import decide
from cpmagic.support.errors import InputError, LimitError, UnsupportedError, quoted
from cpmagic.support.run import Run
from cpmagic.verify import as_square, valid, verified

Method = Callable[
    [Run], None
]  # it works until its turn is over, and returns sooner only if it can do no more

_FIRST_TURN = 1.0  # seconds
_ASIDE = 0.15  # the share of a turn for a method that is not the likeliest to succeed
_FEW_BLANKS = 30  # the simplex method in fractions is quick up to here


class _Record:
    """The cheapest square so far, and the bound."""

    def __init__(self, cost: Cost, strategy: str, so_far: Report | None) -> None:
        self.cost, self._so_far = cost, so_far
        self.best = Solution("stopped", strategy=strategy)
        self.least: Number | None = None  # the cost of `best`
        self.bound: Number | None = None

    @property
    def settled(self) -> bool:
        return self.best.status == "impossible" or (self.least is not None and self.least == self.bound)

    def offer(self, answer: Solution) -> None:
        """Keeps a square if it is the cheapest yet."""
        if answer.square is None:
            return
        verified(self.cost.problem, answer.square.reshape(1, -1), answer.strategy)
        cost = self.cost.of(answer.square)
        assert self.bound is None or cost >= self.bound, "a square costs less than the proved bound"
        if self.least is None or cost < self.least:
            self.best, self.least = answer, cost
            self._report()

    def raise_bound(self, bound: Number) -> None:
        """No square costs less than this, unless it is the best so far."""
        bound = self.cost.rounded_up(bound)
        if self.least is not None:
            bound = min(bound, self.least)
        if self.bound is None or bound > self.bound:
            self.bound = bound
            self._report()

    def close(self, proof: Solution) -> None:
        """There is no cheaper square than the best, if there is any."""
        if self.least is None:
            self.best = proof
        else:
            self.raise_bound(self.least)

    def answer(self) -> Solution:
        if self.best.status == "impossible":
            return self.best
        objective, bound = (None if x is None else self.cost.objective(x) for x in (self.least, self.bound))
        return replace(self.best, objective=objective, bound=bound, optimal=self.settled)

    def _report(self) -> None:
        if self._so_far:
            self._so_far(self.answer())


class _Search:
    def __init__(self, problem: Problem, strategy: str, so_far: Report | None) -> None:
        assert problem.objective is not None
        self.objective, self.strategy = problem.objective, strategy
        self.name = parse_strategy(strategy)[0]
        self.cost = cost_of(problem)
        if problem.endless and self.cost.floor() is None:  # the rules may leave finitely many numbers
            self.cost = cost_of(window_of_all(problem) or problem)
        self.problem = self.cost.problem
        self.record = _Record(self.cost, self.name, so_far)
        self._seen: list[Square] = []  # squares that a limit on the distance did not keep out
        self._solver = "cpsat" if self.name == AUTO else strategy  # for the methods that use an objective
        self._radius = 1  # in steps
        self._unbounded = False
        self._vertex: Solution | None = None  # what the simplex method found, if that is a square

    def _ask(self, problem: Problem, turn: Run) -> Solution:
        answer = decide(problem, turn, self.strategy)
        self.record.offer(answer)
        return answer

    def _ask_within(self, limit: Number, turn: Run) -> Solution:
        """A square that costs at most `limit`. A proof of none raises the bound."""
        problem = self._up_to(limit) if self.cost.direction > 0 else self.problem
        answer = Solution("impossible")
        while problem:
            where = [*problem.where, *self.cost.at_most(limit, self._seen)]
            answer = self._ask(problem.replace(where=where), turn)
            if answer.square is None or self.cost.of(answer.square) <= limit:
                break
            self._seen.append(answer.square)
        if answer.status == "impossible":
            self.record.raise_bound(limit + (self.cost.step or 0))
        return answer

    def _up_to(self, line_sum: Number) -> Problem | None:
        """The problem with endless numbers cut to those that fit this line sum, or None if too few do."""
        problem, least = self.problem, self.problem.numbers.least
        if not problem.endless or least is None:
            return problem
        rest_of_row = 0 if problem.multiplicative else (problem.order - 1) * least
        return problem.within(least, line_sum - rest_of_row)

    def start(self) -> None:
        """Sets the first bound."""
        problem, floor = self.problem, self.cost.floor()
        if floor is not None:
            self.record.raise_bound(floor)
        small = problem.size - len(problem.givens) <= _FEW_BLANKS
        if problem.endless and (floor is None or small or problem.numbers.is_any):
            relaxed = relaxation(self.cost)
            if relaxed and relaxed.floor is not None:
                self.record.raise_bound(relaxed.floor)
                if relaxed.grid is not None and valid(problem, relaxed.grid.reshape(1, -1))[0]:
                    self._vertex = Solution("found", as_square(relaxed.grid), ELIMINATION, method="simplex")
        self._unbounded = self.record.bound is None

    def methods(self) -> dict[Method, float]:
        """Those that suit the problem and the strategy, each with its share of the time."""
        cost, automatic = self.cost, self.name == AUTO
        engine = None if automatic else make_engine(self.strategy)
        has_objective = automatic or self.name in ("cpsat", "cpsat-plain")
        takes_limits = not isinstance(cost, LineProduct) and (
            engine is None or "conditions" in engine.understands
        )
        methods: dict[Method, float] = {self.any_square: 1}
        if self._unbounded:
            return methods
        if cost.step is None:
            return methods | {self.at_the_bound: 1}
        if isinstance(cost, WeightedSum) and not cost.direction and automatic:
            methods[self.greedy] = 1
        if cost.direction:
            methods[self.walk] = 1
        if has_objective and isinstance(cost, Distance):
            methods[self.nearby] = 1
        if has_objective and not self.problem.endless:
            methods[self.branch_and_bound] = _ASIDE if cost.direction else 1
        if takes_limits and not (has_objective and isinstance(cost, Distance)):
            methods |= dict.fromkeys([self.descend, self.climb], _ASIDE if len(methods) > 1 else 1)
        if len(methods) == 1:
            reason = "it takes no conditions, and so cannot be asked for a better square"
            raise UnsupportedError(f'{self.name} cannot optimise: {reason}; `strategy="auto"` can', reason)
        return methods

    def any_square(self, turn: Run) -> None:
        """A first square, so that a stop has something to show; or the proof that there is none."""
        if self.record.least is not None:
            return
        answer = self._ask(self.problem, turn)
        if answer.status == "impossible":
            self.record.close(answer)
        elif answer.square is None:
            self.record.best = answer  # it may say why it gave up
        elif self._unbounded and not self.record.settled:
            raise InputError(
                f"the numbers have no end, and no bound on {quoted(self.objective.text, 80)} follows from the "
                "rules; end them with `numbers`, or add a condition with `where`"
            )
        elif not isinstance(self.cost, LineProduct):
            self._offer_images(answer)

    def _offer_images(self, answer: Solution) -> None:
        """A rotation or reflection may be cheaper, and costs nothing to try."""
        assert answer.square is not None
        images = [
            np.rot90(square, turns) for square in (answer.square, answer.square.T) for turns in range(4)
        ]
        cheapest = min(images, key=self.cost.of)
        if valid(self.problem, cheapest.reshape(1, -1))[0]:
            self.record.offer(replace(answer, square=cheapest.copy()))

    def greedy(self, turn: Run) -> None:
        """Gives the weighted cells the numbers that suit the objective best, as clues. Large squares have room."""
        assert isinstance(self.cost, WeightedSum)
        if chosen := self.cost.cheapest(self.cost.weights):
            clues = {divmod(cell, self.problem.order): number for cell, number in chosen.items()}
            self._ask(self.problem.replace(givens={**self.problem.givens, **clues}), turn)

    def walk(self, turn: Run) -> None:
        """Tries each line sum in turn from the bound. With its sum known, a problem is far easier to refute."""
        record, cost = self.record, self.cost
        while not record.settled and not turn.stopped:
            assert record.bound is not None and cost.step is not None
            if record.bound > cost.ceiling():
                record.close(Solution("impossible", strategy=self.name, reason="no line sum has a square"))
            elif self._is_refuted(cost.direction * record.bound, turn):
                record.raise_bound(record.bound + cost.step)
            else:
                return

    def _is_refuted(self, line_sum: Number, turn: Run) -> bool:
        window = self._up_to(line_sum)
        if window is None:
            return True
        problem = window.replace(sum=line_sum)
        return bool(contradiction(problem.scaled())) or self._ask(problem, turn).status == "impossible"

    def climb(self, turn: Run) -> None:
        """Asks for a square just above the bound, and twice as far above it after each proof of none."""
        record, step = self.record, self.cost.step
        assert step is not None
        for reach in (step * (2**doubling - 1) for doubling in count()):
            if record.settled or turn.stopped:
                return
            assert record.bound is not None
            if record.least is not None:
                reach = min(reach, (record.least - record.bound) / step // 2 * step)
            if self._ask_within(record.bound + reach, turn).status == "stopped":
                return

    def descend(self, turn: Run) -> None:
        """Asks for a square just below the best, and twice as far below it after each success."""
        record, step = self.record, self.cost.step
        assert step is not None
        for reach in (step * 2**doubling for doubling in count()):
            if record.least is None:
                self.any_square(turn)
            if record.settled or turn.stopped or record.least is None:
                return
            assert record.bound is not None
            reach = min(reach, max(1, (record.least - record.bound) / step // 2) * step)
            if self._ask_within(record.least - reach, turn).status == "stopped":
                return

    def branch_and_bound(self, turn: Run) -> None:
        if self._minimise(self.problem, turn, self.record.raise_bound):
            self.record.close(Solution("impossible", strategy=self._solver))

    def nearby(self, turn: Run) -> None:
        """Branch and bound with each cell within a radius of its target. Any other square is further than that."""
        cost, record = self.cost, self.record
        assert isinstance(cost, Distance) and cost.step is not None
        while not record.settled and not turn.stopped:
            radius = self._radius * cost.step
            window = self.problem.within(min(cost.target) - radius, max(cost.target) + radius)
            if window:
                box = window.replace(where=[*window.where, *cost.at_most(radius, ())])
                if not self._minimise(box, turn, partial(self._bound_within, radius + cost.step)):
                    return
            record.raise_bound(radius + cost.step)
            self._radius *= 2

    def _bound_within(self, outside: Number, inside: Number) -> None:
        self.record.raise_bound(min(inside, outside))

    def _minimise(self, problem: Problem, turn: Run, bounded: Callable[[Number], object]) -> bool:
        """Whether CP-SAT has shown that this problem has no cheaper square than the best."""
        from cpmagic.engines.cpsat.minimising import minimise

        def found(square: Square) -> None:
            self.record.offer(Solution("found", square, self._solver, method="objective"))

        between = (self.record.bound, self.record.least)
        parameters = getattr(make_engine(self._solver), "parameters", {})
        return minimise(problem, self.cost, between, turn, parameters, found, bounded)

    def at_the_bound(self, turn: Run) -> None:
        """Over `any`, costs have no step. The simplex method's bound is exact, if some square attains it."""
        assert self.record.bound is not None
        # The search comes first where it can, as it prefers nicer numbers than a vertex has.
        by_search = self._vertex is None or isinstance(self.cost, WeightedSum)
        if by_search and self._ask_within(self.record.bound, turn).status == "impossible":
            self._check_that_one_is_best(turn)
        elif self._vertex:
            self.record.offer(self._vertex)

    def _check_that_one_is_best(self, turn: Run) -> None:
        """No square attains the bound. Under linear rules alone, squares then come as close to it as one likes."""
        record, problem = self.record, self.problem
        self.any_square(turn)
        only_linear = problem.powers == (1,) and not any(problem.memberships())
        if only_linear and record.least is not None and record.bound is not None:
            bound = problem.spell(self.cost.objective(record.bound))
            raise InputError(
                f"no square is best: with any fractions, {self.objective.text} comes ever closer to {bound} "
                "without reaching it; name the numbers with `numbers`, such as 1.."
            )


def best(problem: Problem, strategy: str, run: Run, so_far: Report | None = None) -> Solution:
    """The best square, verified. `so_far` gets the answer that would stand, whenever it or its bound improves."""
    search = _Search(problem, strategy, so_far)
    search.start()
    record, methods = search.record, search.methods()
    refusals: list[InputError] = []
    for round_number in count():
        for method, share in list(methods.items()):
            if record.settled or run.stopped:
                return record.answer()
            seconds = share * _FIRST_TURN * 2**round_number
            with run.limited(seconds, seed=(run.seed + round_number) % 2**31) as turn:
                try:
                    method(turn)
                except (LimitError, UnsupportedError) as refusal:  # another method may still do
                    refusals.append(refusal)
                if not turn.stopped:
                    del methods[method]
        if not methods:
            break
    if refusals and record.least is None and not record.settled:
        raise refusals[0]
    return record.answer()
