"""Numbers: how one is read and written, and the sets that a square may use."""

from cpmagic.numbers.notation import Notation, Number, exact, plain_signs, simplest, whole
from cpmagic.numbers.ranges import Ints
from cpmagic.numbers.sets import Endless, Numbers

__all__ = ["Endless", "Ints", "Notation", "Number", "Numbers", "exact", "plain_signs", "simplest", "whole"]
