"""Choosing among search orders by sampling their trees, where the search is long enough to repay that."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from cpmagic.analysis.constraints import ITSELF
from cpmagic.analysis.form import normal_form
from cpmagic.analysis.gaussian import Gaussian
from cpmagic.analysis.group import Group
from cpmagic.analysis.parts import Tree
from cpmagic.analysis.plan import best_order, make_plan

_SHARE = 0.04  # of the search's time, which may go into choosing its order
_RIVAL_SECONDS = 5e-5  # to propose an order and sample its tree, for each blank cell squared
_MOST_SECONDS = 0.4  # for all rivals, since a long search is often cut short
_ENDLESS = 1e7  # seconds; no order would rescue such a search
_POPULATION = 2000
_MARGIN = 0.85  # a rival must win by more than a sample's usual error


def tree_along(group: Group, order: Sequence[int]) -> Tree:
    return Tree(make_plan(group.problem, order), group.along(order))


@lru_cache(maxsize=8)
def favourite_tree(group: Group) -> Tree:
    """The tree of `best_order`. It is kept, so that whoever chooses an engine and that engine share one sample."""
    return tree_along(group, best_order(group))


@lru_cache(maxsize=8)
def best_tree(group: Group, node_seconds: float) -> Tree:
    """The tree to search, for an engine that spends so long on a node. No clock has a say in the choice."""
    favourite = favourite_tree(group)
    if not group.order:
        return favourite
    seconds = favourite.nodes * node_seconds
    rivals = int(min(seconds * _SHARE, _MOST_SECONDS) / (_RIVAL_SECONDS * len(group.order) ** 2))
    sees_every_rule = favourite.plan.form.tables == [ITSELF]  # a tree knows nothing of powers and products
    if not rivals or seconds > _ENDLESS or not sees_every_rule:
        return favourite
    widths = favourite.sampled(_POPULATION)
    best, least = favourite, sum(widths) * _MARGIN
    for order in dict.fromkeys(islice(Gaussian(normal_form(group.problem), group.order).rivals(), rivals)):
        rival = tree_along(group, order)
        own = rival.sampled(_POPULATION)
        # A sample that dies out much sooner says nothing of the depths that it did not reach.
        if sum(own) < least and len(own) >= 0.8 * len(widths):
            best, least = rival, sum(own)
    return best
