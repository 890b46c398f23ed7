"""TOML models: a problem with a title and the result to expect."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cpmagic.formats.grid import Grid, read_grid
from cpmagic.formats.rows import Line
from cpmagic.numbers import plain_signs, whole
from cpmagic.problem import Cell, Clues, ExtraSum, Problem
from cpmagic.support.errors import InputError, LimitError, quoted, unknown

T = TypeVar("T")

FORMAT = 1
MAX_MODEL_BYTES = 2**20
MAX_NESTING = 100

_KEYS = (
    "format",
    "title",
    "order",
    "kinds",
    "numbers",
    "sum",
    "repeats",
    "grid",
    "givens",
    "sums",
    "expected",
)
_SINGULARS = {"kind": "kinds", "given": "givens"}  # as the command line spells them
_TYPE_NAMES = {str: "text in quotes", bool: "true or false", list: "a list", dict: "a table"}


@dataclass(frozen=True)
class Expected:
    """What a model should give, and who says so. None is for what is not known."""

    status: str | None = None
    squares: int | None = None
    classes: int | None = None
    source: str = ""


@dataclass(frozen=True)
class Model:
    """A problem as a file gives it."""

    problem: Problem
    title: str = ""
    expected: Expected | None = None


@dataclass(frozen=True)
class Draft:
    """A file's contents. They become a problem only with the options, which may change the numbers."""

    order: int
    grid: Grid | None = None
    givens: Clues | None = None
    keywords: dict[str, Any] = field(default_factory=dict)
    title: str = ""
    expected: Expected | None = None
    title_lines: tuple[Line, ...] = ()


def is_model(text: str) -> bool:
    """Whether a text under any name is TOML rather than a grid."""
    setting = r"^[ \t]*(format|order|kinds?|givens?|numbers|repeats)[ \t]*=|^title *= *[\"']"
    return bool(re.search(setting, text[:5000], re.MULTILINE))


def read_model(text: str) -> Draft:
    data = _parse(text)
    version = whole(data.get("format", FORMAT), "format")
    if version != FORMAT:
        advice = "upgrade cpmagic" if version > FORMAT else f"write format = {FORMAT}"
        raise InputError(f"this model has format {version}, but this version reads format {FORMAT}; {advice}")
    for singular, plural in _SINGULARS.items():
        if singular in data and data.setdefault(plural, value := data.pop(singular)) != value:
            raise InputError(f"give {singular} or {plural}, not both")
    _check_keys(data, _KEYS, "key")
    grid = _grid(data["grid"]) if "grid" in data else None
    if grid is None and "order" not in data:
        raise InputError("a model needs an order or a grid")
    order = Problem(data["order"]).order if grid is None else len(grid.values)
    if whole(data.get("order", order), "the order") != order:
        raise InputError(f"the order is {data['order']}, but the grid has order {order}")
    keywords = {
        "kinds": _listed(data.get("kinds", []), "kinds"),
        "numbers": _numbers(data["numbers"]) if "numbers" in data else None,
        "sum": data.get("sum"),
        "repeats": _typed(data.get("repeats", False), bool, "repeats"),
        "sums": [_extra_sum(table) for table in _typed(data.get("sums", []), list, "sums")],
    }
    givens = Clues.of(order, [_clue(clue) for clue in _listed(data.get("givens", []), "givens")])
    title = _typed(data.get("title", ""), str, "title")
    return Draft(
        order, grid, givens, keywords, title, _expected(data["expected"]) if "expected" in data else None
    )


def _parse(text: str) -> dict[str, Any]:
    if len(text) > MAX_MODEL_BYTES:
        raise LimitError(
            f"a model may take {MAX_MODEL_BYTES >> 20} MB; put a large grid in a file of its own"
        )
    too_deep = LimitError(f"a model may nest {MAX_NESTING} deep")
    # tomllib takes quadratic time and memory over a key such as a.a.a.a
    if re.search(rf"(?:\.[ \t]*+[\w\"'-]++[ \t]*+){{{MAX_NESTING}}}", re.sub(r'(?s)""".*?"""', "", text)):
        raise too_deep
    text = re.sub(r"(?m)^```\w*$", "", text.replace("\xa0", " "))  # as pasted from a web page
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        where = re.search(r"at line (\d+), column \d+\)$", str(error))
        line = ": " + quoted(text.split("\n")[int(where[1]) - 1], 60) if where else ""
        raise InputError(f"not valid TOML: {quoted(error, 150)[1:-1]}{line}") from None


def _check_keys(table: dict[str, Any], keys: Collection[str], what: str) -> None:
    for key in table:
        if key not in keys and key in _KEYS:
            raise InputError(f"{key} must stand above the first [table] of the file")
        if key not in keys:
            raise unknown(what, key, keys)


def _typed(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise InputError(f"{what} must be {_TYPE_NAMES[kind]}, not {quoted(value)}")
    return value


def _listed(value: object, what: str) -> list[Any]:
    return [value] if isinstance(value, str) else _typed(value, list, what)


def _numbers(value: object) -> str:
    return ",".join(map(str, value if isinstance(value, list) else [value]))


def _grid(value: object) -> Grid:
    rows = _listed(value, "grid")
    text = "\n".join(",".join(map(str, row)) if isinstance(row, list) else str(row) for row in rows)
    try:
        return read_grid(text)
    except InputError as error:
        raise type(error)(
            f"in the grid, {error}".replace("the file holds no grid", "there are no rows")
        ) from None


def _integers(value: object, count: int, what: str, example: str) -> list[int]:
    """A list such as [1, 2, 15], or the same as the command line writes it."""
    items = re.split("[,=]", plain_signs(value)) if isinstance(value, str) else value
    if not isinstance(items, list) or len(items) != count:
        raise InputError(f"{what} must be such as {example}, not {quoted(value)}")
    return [whole(item, f"each number of {what}") for item in items]


def _clue(value: object) -> tuple[Cell, int]:
    row, column, number = _integers(value, 3, "a clue", '[1, 2, 15] or "1,2=15"')
    return (row - 1, column - 1), number


def _extra_sum(value: object) -> ExtraSum:
    table = _typed(value, dict, "each of sums")
    _check_keys(table, ("name", "cells", "total", "share"), "key of an extra sum")
    if "total" in table and "share" in table:
        raise InputError("an extra sum takes a total or a share, not both")
    pairs = [_integers(cell, 2, "a cell", "[1, 2]") for cell in _typed(table.get("cells", []), list, "cells")]
    name = _typed(table.get("name", ""), str, "name")
    return ExtraSum(tuple((r - 1, c - 1) for r, c in pairs), table.get("total"), table.get("share", 1), name)


def _expected(value: object) -> Expected:
    table = _typed(value, dict, "expected")
    _check_keys(table, ("status", "squares", "classes", "source"), "key of expected")
    squares, classes = (_count(table.get(key), key) for key in ("squares", "classes"))
    verdicts = {"found" if count else "impossible" for count in (squares, classes) if count is not None}
    if "status" in table:
        if table["status"] not in ("found", "impossible"):
            raise unknown("expected status", table["status"], ("found", "impossible"))
        verdicts.add(table["status"])
    if len(verdicts) > 1:
        raise InputError("the expected status and counts contradict each other")
    return Expected(
        min(verdicts, default=None), squares, classes, _typed(table.get("source", ""), str, "source")
    )


def _count(value: object, what: str) -> int | None:
    """A count of any size. TOML promises only 64 bits, so digits in quotes do too."""
    if value is None:
        return None
    if not isinstance(value, int | str) or not re.fullmatch(r"[0-9]{1,1000}", str(value)):
        raise InputError(f"expected {what} must be a whole number from 0 up, not {quoted(value)}")
    return int(value)
