"""What is asked: a problem, with its clues, conditions and objective."""

from cpmagic.problem.clues import Cell, Clues, cell_index, place
from cpmagic.problem.conditions import ExtraSum
from cpmagic.problem.definition import Problem, as_problem

__all__ = ["Cell", "Clues", "ExtraSum", "Problem", "as_problem", "cell_index", "place"]
