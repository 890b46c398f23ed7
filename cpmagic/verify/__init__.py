"""Checking grids against a problem's own rules, with nothing taken from any solver's model."""

from cpmagic.verify.naming import kinds_of
from cpmagic.verify.squares import as_square, line_sum_of, valid, verified
from cpmagic.verify.verdict import check

__all__ = ["as_square", "check", "kinds_of", "line_sum_of", "valid", "verified"]
