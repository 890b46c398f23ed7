"""What there is to choose from."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cpmagic.engines import AUTO, STRATEGIES, Entry, make_engine
from cpmagic.engines.sat.solvers import SOLVERS
from cpmagic.formulas.encodings import ENCODINGS
from cpmagic.kinds import KINDS
from cpmagic.support.registry import load_entry_points


class Catalogue(NamedTuple):
    """Lists of dictionaries, each with a `name` and a `summary`."""

    strategies: list[dict[str, Any]]
    encodings: list[dict[str, Any]]
    solvers: list[dict[str, Any]]
    kinds: list[dict[str, Any]]


def _described(table: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": name}
        | {key: value for key, value in entry._asdict().items() if isinstance(value, str | bool)}
        for name, entry in table.items()
    ]


def strategies() -> Catalogue:
    """The strategies, CNF encodings, SAT solvers and kinds of square, and what each can do."""
    load_entry_points()
    entries = {
        AUTO: Entry("", "the default: the solver, unless another strategy is clearly faster")
    } | STRATEGIES
    described = [
        {
            "name": name,
            "summary": entry.summary,
            "tasks": entry.tasks,
            "proves": entry.proves,
            "options": {} if name == AUTO else dict(make_engine(name).defaults),
        }
        for name, entry in entries.items()
    ]
    kinds = [{"name": name, "summary": kind.summary, "orders": kind.orders} for name, kind in KINDS.items()]
    return Catalogue(described, _described(ENCODINGS), _described(SOLVERS), kinds)
