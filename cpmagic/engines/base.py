"""The one protocol behind every strategy."""

from collections.abc import Collection, Mapping
from typing import ClassVar, Literal

from cpmagic.engines.enumeration import Enumeration, Layout
from cpmagic.problem import Problem
from cpmagic.result import Solution
from cpmagic.support.errors import InputError, unknown
from cpmagic.support.run import Run

Task = Literal["solve", "count", "list"]

# What `Problem.needs` may ask of a strategy, beyond lines and other plain sums.
_NEEDS = {
    "squares": "sums of squared numbers",
    "higher powers": "sums of cubes or higher powers",
    "products": "products",
    "conditions": "conditions",
    "no lines": "a square whose lines are not ruled",
}
EVERY_RULE = frozenset(_NEEDS)  # for a strategy that translates all of the normal form


class Engine:
    """A strategy with its options. Making one is cheap: heavy libraries load inside the methods.

    `search` calls `solve` and the enumeration's methods on a worker thread, and verifies what they
    give. They return within a few tenths of a second once `run.stopped`.
    """

    defaults: ClassVar[Mapping[str, str]] = {}
    understands: ClassVar[frozenset[str]] = (
        frozenset()
    )  # of `EVERY_RULE`; problems that need more are refused

    def __init__(self, options: Mapping[str, str]) -> None:
        if options and not self.defaults:
            raise InputError("this strategy takes no options")
        for key in options:
            if key not in self.defaults:
                raise unknown("strategy option", key, self.defaults)
        self.options = {**self.defaults, **options}

    def choice(self, key: str, choices: Collection[str]) -> str:
        """An option that must be one of `choices`."""
        if self.options[key] not in choices:
            raise unknown(key, self.options[key], choices)
        return self.options[key]

    def refusal(self, problem: Problem, task: Task) -> str | None:
        """Why this strategy cannot do this job, as in "it stops at order 5"; None if it can.

        A subclass asks this method first, so that it never meets a rule that it would misread.
        """
        if unknown_rules := sorted(problem.needs - self.understands):
            return f"it does not take {_NEEDS[unknown_rules[0]]}"
        return None

    def resolved(self, problem: Problem, task: Task) -> dict[str, str]:
        """The options, with what each `auto` among them comes to on this job."""
        return dict(self.options)

    def solver_version(self) -> str | None:
        """The version of the outside program that this runs, if it runs one."""
        return None

    def warm_up(self, problem: Problem, task: Task) -> None:
        """Import and compile what the job needs, so that a race can keep that off the clock."""

    def enumeration(self, problem: Problem, layout: Layout | None = None) -> Enumeration:
        """All squares, split into parts. Given an earlier enumeration's layout, split the same way."""
        raise NotImplementedError

    def counting(self, problem: Problem, by: int | None, layout: Layout | None = None) -> Enumeration:
        """As `enumeration`, for a count by this cell alone. So its parts need not be able to list squares."""
        return self.enumeration(problem, layout)

    def solve(self, problem: Problem, run: Run) -> Solution:
        """One square. By default, the first of the enumeration."""
        start = run.seconds
        enumeration = self.enumeration(problem)
        run.stats["build_seconds"] += run.seconds - start
        return enumeration.first(run)
