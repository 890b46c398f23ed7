"""Racing strategies against each other. docs/compare.md describes these names.

A *race* makes *runs*: one for each strategy, problem and seed. A *heat* is a run as it is sent to a
*lane*, which makes one at a time, and a *record* is what comes back.
"""

from cpmagic.compare.markup import latex, markdown
from cpmagic.compare.merging import merge
from cpmagic.compare.plots import plot
from cpmagic.compare.racing import race
from cpmagic.compare.records import Record
from cpmagic.compare.results import Race, Standing
from cpmagic.compare.significance import Comparison
from cpmagic.compare.storage import load, save

__all__ = [
    "Comparison",
    "Race",
    "Record",
    "Standing",
    "latex",
    "load",
    "markdown",
    "merge",
    "plot",
    "race",
    "save",
]
