"""Who races on what: ranges and folders become problems, and sweeps become strategies."""

import hashlib
import itertools
import json
import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from cpmagic.analysis.symmetry import LEVELS
from cpmagic.compare.merging import Names
from cpmagic.engines import AUTO, STRATEGIES, make_engine, parse_strategy
from cpmagic.engines.cpsat.methods import REFUSALS
from cpmagic.engines.sat.solvers import SOLVERS
from cpmagic.formats.folder import problem_files
from cpmagic.formats.load import Source, load_model
from cpmagic.formats.model import Model
from cpmagic.formats.text import name_of
from cpmagic.formulas.encodings import ENCODINGS
from cpmagic.problem import Problem
from cpmagic.result import Square
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.wording import plural

# A user's own search, called with the problem and the seed.
OwnSearch = Callable[[Problem, int], Any]
Strategy = str | OwnSearch

MAX_RUNS = 20_000

_EVERY: dict[str, Collection[str]] = {
    "encoding": ENCODINGS,
    "method": REFUSALS,
    "solver": SOLVERS,
    "symmetry": LEVELS,
}
_ONLY_WHEN_NAMED = ("brute", "minizinc")  # one is hopeless, and the other needs an outside program


class Contender(NamedTuple):
    """`spec` is the strategy with its options, or the name of a function followed by "()"."""

    spec: str
    strategy: Strategy


def digest(subject: Problem | Square) -> str:
    """A few letters that tell one problem, or one square, from another."""
    if isinstance(subject, Problem):
        data = json.dumps(subject.to_dict(), sort_keys=True).encode()
    elif subject.dtype == np.int64:
        data = subject.tobytes()
    else:
        data = " ".join(map(str, subject.flat)).encode()
    return hashlib.sha256(data).hexdigest()[:12]


def check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise LimitError(f"a race of {runs:,} runs is past the limit of {MAX_RUNS:,}")


def _listed(things: Any) -> list[Any]:
    return list(things) if isinstance(things, Iterable) and not isinstance(things, str) else [things]


def _expanded(source: Problem | Source) -> Iterable[Problem | Source]:
    if not isinstance(source, str | os.PathLike):
        return [source]
    if os.path.isdir(source) and not str(source).isdecimal():  # noqa: PTH112
        return problem_files(source)
    if span := re.fullmatch(r"(\d{1,9})(?:\.\.|-)(\d{1,9})", str(source)):
        low, high = int(span[1]), Problem(int(span[2])).order
        if low > high:
            raise InputError(f"the range {source} is empty: put the smaller order first")
        return range(low, high + 1)
    return [source]


def problem_sources(given: Any) -> list[Problem | Source]:
    """Problems, orders, ranges such as "3..6", files and folders, with each range and folder spelt out."""
    sources = [source for each in _listed(given) for source in _expanded(each)]
    if not sources:
        raise InputError("a race needs at least one problem")
    return sources


def _short_name(problem: Problem) -> str:
    """Without what goes without saying. A saved run is found again by it, so the wording must not change."""
    words = [f"order {problem.order}", *problem.kinds]
    if problem.numbers != Problem(problem.order).numbers:
        numbers = problem.numbers.brief(problem.notation)
        words.append(numbers if " " in numbers else f"numbers {numbers}")
    if problem.repeats:
        words.append("repeats")
    if problem.sum is not None:
        words.append(f"sum {problem.spell(problem.sum)}")
    for things, noun in ((problem.givens, "clue"), (problem.sums, "extra sum"), (problem.where, "condition")):
        if things:
            words.append(plural(len(things), noun))
    if problem.objective:
        words.append(f"{goal(problem)} {problem.objective.text}")
    return ", ".join(words)


def goal(problem: Problem) -> str | None:
    if problem.objective is None:
        return None
    return "maximize" if problem.objective.greatest else "minimize"


def _loaded(source: Problem | Source, overrides: dict[str, Any]) -> tuple[str, Model]:
    """A file goes by its name, and any other problem by its description."""
    if isinstance(source, Problem):
        problem = source.replace(**overrides)
        return _short_name(problem), Model(problem)
    model = load_model(source, **overrides)
    if isinstance(source, str | os.PathLike) and not str(source).isdecimal():
        return name_of(source), model
    return _short_name(model.problem), model


def named_problems(given: Any, overrides: dict[str, Any], names: Names | None = None) -> dict[str, Model]:
    """The problems by the names that results use. `names` are those of the race that they join."""
    names = names or Names()
    models: dict[str, Model] = {}
    for source in problem_sources(given):
        name, model = _loaded(source, overrides)
        models.setdefault(names.give(name, digest(model.problem)), model)
    return models


def _swept_options(text: str) -> dict[str, list[str]]:
    """Such as `encoding=all,solver=glucose4,cadical195` as the values of each option."""
    options: dict[str, list[str]] = {}
    key = None
    for item in filter(None, map(str.strip, text.split(","))):
        if starts_option := re.fullmatch(r"([\w.-]+)\s*=\s*(.*)", item, re.DOTALL):
            key, item = starts_option.groups()
        if key is None:
            raise InputError(f"cannot read the strategy option {quoted(item)}: write key=value")
        if item not in ("all", "*"):
            options.setdefault(key, []).extend(value.strip() for value in item.split("|"))
        elif key in _EVERY:
            options.setdefault(key, []).extend(_EVERY[key])
        else:
            raise InputError(
                f"{item} works for {', '.join(_EVERY)}; list the values of {quoted(key)} as a,b,c"
            )
    return options


def _takes(name: str, key: str, values: list[str]) -> bool:
    for value in values:
        with suppress(InputError):
            make_engine(f"{name}:{key}={value}")
            return True
    return False


def sweep(text: str) -> Iterator[str]:
    """Every strategy in such as `cpsat,cells` or `sat:encoding=all,solver=glucose4|cadical195`.

    The options are for the last name, and for each earlier one that takes them.
    """
    listed, _, rest = text.partition(":")
    names, swept = [parse_strategy(name)[0] for name in listed.split(",")], _swept_options(rest)
    check_size(math.prod(map(len, swept.values())))
    for name in names:
        options = {key: swept[key] for key in swept if name == names[-1] or _takes(name, key, swept[key])}
        for values in itertools.product(*options.values()):
            chosen = ",".join(f"{key}={value}" for key, value in zip(options, values, strict=True))
            spec = f"{name}:{chosen}" if chosen else name
            if parse_strategy(spec)[0] != AUTO:
                make_engine(spec)  # which checks the options
            yield spec


def _labelled(given: Any) -> Iterator[tuple[str | None, Strategy]]:
    """Each strategy with its label, from a mapping or from `LABEL=SPEC`."""
    if isinstance(given, Mapping):
        yield from ((str(label), entry) for label, entry in given.items())
        return
    for entry in _listed(given):
        if isinstance(entry, str) and "=" in entry.partition(":")[0]:
            label, _, spec = (piece.strip() for piece in entry.partition("="))
            if not label or not spec:
                raise InputError(f"cannot read the strategy {quoted(entry)}: write LABEL=STRATEGY")
            yield label, spec
        else:
            yield None, entry


def _labels(label: str | None, specs: list[str]) -> list[str]:
    """A labelled sweep gives each strategy the label, followed by what sets that one apart."""
    if label is None:
        return specs
    words = [[name, *options.values()] for name, options in map(parse_strategy, specs)]
    if any(len(each) != len(words[0]) for each in words):
        return [f"{label} {spec}" for spec in specs]
    varying = [place for place, column in enumerate(zip(*words, strict=True)) if len(set(column)) > 1]
    return [" ".join([label, *(each[place] for place in varying)]) for each in words]


def named_strategies(given: Any, task: str, names: Names | None = None) -> dict[str, Contender]:
    """Strategies with their options checked, by label. None gives all that are worth racing at this task."""
    if given is None:
        given = [
            name for name in STRATEGIES if task in STRATEGIES[name].tasks and name not in _ONLY_WHEN_NAMED
        ]
    names, functions = names or Names(), Names()
    contenders: dict[str, Contender] = {}
    for label, entry in _labelled(given):
        if callable(entry):
            name = functions.give(getattr(entry, "__name__", "own search"), entry)
            contenders[names.give(label or name, f"{name}()")] = Contender(f"{name}()", entry)
            continue
        specs = list(sweep(str(entry)))
        for name, spec in zip(_labels(label, specs), specs, strict=True):
            contenders[names.give(name, spec)] = Contender(spec, spec)
    if not contenders:
        raise InputError("a race needs at least one strategy")
    return contenders
