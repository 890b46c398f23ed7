"""Who races on what: ranges and folders become problems, and sweeps become strategies."""

import itertools
import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from cpmagic.analysis.symmetry import LEVELS
from cpmagic.compare.storage import is_saved_race
from cpmagic.engines import AUTO, STRATEGIES, make_engine, parse_strategy
from cpmagic.engines.sat.solvers import SOLVERS
from cpmagic.formats.load import Source, load_model
from cpmagic.formats.model import Model
from cpmagic.formats.text import name_of
from cpmagic.formulas.encodings import ENCODINGS
from cpmagic.problem import Problem
from cpmagic.support.errors import InputError, LimitError, quoted

# A user's own search, called with the problem and the seed.
OwnSearch = Callable[[Problem, int], Any]
Strategy = str | OwnSearch

MAX_RUNS = 20_000

_PUZZLES = (".toml", ".dat", ".txt", ".csv", ".tsv", ".json", ".npy")
_EVERY: dict[str, Collection[str]] = {"encoding": ENCODINGS, "solver": SOLVERS, "symmetry": LEVELS}


def check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise LimitError(f"a race of {runs:,} runs is past the limit of {MAX_RUNS:,}")


def _listed(things: Any) -> list[Any]:
    return list(things) if isinstance(things, Iterable) and not isinstance(things, str) else [things]


def _add(table: dict[str, Any], name: str, entry: object) -> None:
    """Enters something once, under a name of its own."""
    for label in itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2))):
        if table.setdefault(label, entry) == entry:
            return


def _expanded(source: Source) -> Iterable[Source]:
    if not isinstance(source, str | os.PathLike):
        return [source]
    if os.path.isdir(source) and not str(source).isdecimal():  # noqa: PTH112
        files = [path for path in Path(source).glob("[!.]*") if path.suffix.lower() in _PUZZLES]
        files = [path for path in files if not is_saved_race(path)]
        if not files:
            raise InputError(f"{name_of(source)} holds no {', '.join(_PUZZLES)} file with a problem")
        return sorted(files, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.name))
    if span := re.fullmatch(r"(\d{1,9})(?:\.\.|-)(\d{1,9})", str(source)):
        low, high = int(span[1]), Problem(int(span[2])).order
        if low > high:
            raise InputError(f"the range {source} is empty: put the smaller order first")
        return range(low, high + 1)
    return [source]


def named_problems(sources: Any, overrides: dict[str, Any]) -> dict[str, Model]:
    """Problems, orders, ranges such as "3..6", files and folders, by the names that results use."""
    models: dict[str, Model] = {}
    for given in _listed(sources):
        if isinstance(given, Problem):
            _add(models, str(problem := given.replace(**overrides)), Model(problem))
            continue
        for source in _expanded(given):
            model = load_model(source, **overrides)
            is_file = isinstance(source, str | os.PathLike) and not str(source).isdecimal()
            _add(models, name_of(source) if is_file else str(model.problem), model)  # type: ignore[arg-type]
    if not models:
        raise InputError("a race needs at least one problem")
    return models


def sweep(text: str) -> Iterator[str]:
    """Every strategy in such as `cpsat,cells` or `sat:encoding=all,solver=glucose4|cadical195`."""
    names, _, rest = text.partition(":")
    options: list[tuple[str, list[str]]] = []
    for item in filter(str.strip, rest.split(",")):
        key, equals, values = (piece.strip() for piece in item.rpartition("="))
        if equals:
            options.append((key, []))
        elif not options:
            raise InputError(f"cannot read the strategy option {quoted(item)}: write key=value")
        key, chosen = options[-1]
        if values in ("all", "*") and key not in _EVERY:
            raise InputError(
                f"{values} works for {', '.join(_EVERY)}; list the values of {quoted(key)} as a,b,c"
            )
        chosen += _EVERY[key] if values in ("all", "*") else [value.strip() for value in values.split("|")]
    check_size(math.prod(len(chosen) for _, chosen in options))
    for name in names.split(","):
        for pairs in itertools.product(*([f"{key}={value}" for value in chosen] for key, chosen in options)):
            yield ":".join(filter(None, [parse_strategy(name)[0], ",".join(pairs)]))


def named_strategies(given: Any, task: str) -> dict[str, Strategy]:
    """Strategies with their options checked, by name. None gives all that are worth racing at this task."""
    if given is None:
        return {name: name for name, entry in STRATEGIES.items() if task in entry.tasks and name != "brute"}
    strategies: dict[str, Strategy] = {}
    for entry in _listed(given):
        if callable(entry):
            _add(strategies, getattr(entry, "__name__", "own search"), entry)
            continue
        for text in sweep(str(entry)):
            if parse_strategy(text)[0] != AUTO:
                make_engine(text)
            _add(strategies, text, text)
    if not strategies:
        raise InputError("a race needs at least one strategy")
    return strategies
