"""The Rubik's cube group, by breadth-first search.

A *state* is an element of the group, a *move* turns one face, a *step* is a move that the metric counts as
one, and a *layer* is the states at one distance from the solved one. Ctrl-C during a search raises
`cpmagic.support.errors.Interrupted`, whose `result` holds what had been finished.
"""

from cpmagic.cube.counting import doubling, explore, order
from cpmagic.cube.plots import plot
from cpmagic.cube.results import Doubling, Exploration, Level, Progress, Solved
from cpmagic.cube.solving import solve

__all__ = [
    "Doubling",
    "Exploration",
    "Level",
    "Progress",
    "Solved",
    "doubling",
    "explore",
    "order",
    "plot",
    "solve",
]
