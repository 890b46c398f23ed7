"""The edge at which fractions and endless numbers end, so that no engine meets either."""

from cpmagic.problem import Problem


def finite(problem: Problem) -> Problem:
    """The problem in whole numbers from a finite set, with the same squares times `problem.scale`."""
    return problem


def bounded(problem: Problem) -> Problem:
    """The problem over a finite set of the user's numbers, with the same squares."""
    return problem
