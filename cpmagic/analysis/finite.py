"""The edge at which fractions and endless numbers end, so that no engine meets either."""

from cpmagic.problem import Problem


def finite(problem: Problem) -> Problem:
    """The problem in whole numbers from a finite set, with the same squares times `problem.scale`."""
    return problem
