"""TOML models: a problem with a title and the result to expect."""

import json
import re
import tomllib
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeVar

from cpmagic.formats.grid import Grid, read_grid
from cpmagic.formats.rows import Line
from cpmagic.numbers import Number, exact, plain_signs, whole
from cpmagic.problem import Cell, Clues, ExtraSum, Problem
from cpmagic.support.errors import InputError, LimitError, quoted, unknown

T = TypeVar("T")

FORMAT = 2  # the newest; a model is written in the oldest that holds it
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
    "where",
    "unknowns",
    "blank",
    "minimize",
    "maximize",
    "nearest",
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
    objective: Number | None = None  # the best value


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
    setting = r"^[ \t]*(format|order|kinds?|givens?|numbers|repeats|where)[ \t]*=|^title *= *[\"']"
    return bool(re.search(setting, text[:5000], re.MULTILINE))


def read_model(text: str, blank: str | None = None) -> Draft:
    data = _parse(text)
    version = whole(data.get("format", FORMAT), "format")
    if not 1 <= version <= FORMAT:
        advice = "upgrade cpmagic" if version > FORMAT else "write format = 1"
        raise InputError(f"this model has format {version}, but this version reads up to {FORMAT}; {advice}")
    for singular, plural in _SINGULARS.items():
        if singular in data and data.setdefault(plural, value := data.pop(singular)) != value:
            raise InputError(f"give {singular} or {plural}, not both")
    _check_keys(data, _KEYS, "key")
    if blank is None and "blank" in data:
        blank = str(data["blank"])
    grid = _grid(data["grid"], blank) if "grid" in data else None
    if grid is None and "order" not in data:
        raise InputError("a model needs an order or a grid")
    order = Problem(data["order"]).order if grid is None else len(grid.values)
    if whole(data.get("order", order), "the order") != order:
        raise InputError(f"the order is {data['order']}, but the grid has order {order}")
    keywords = {
        "kinds": _listed(data.get("kinds", []), "kinds"),
        "numbers": _numbers(data["numbers"]) if "numbers" in data else None,
        "sum": data.get("sum"),
        "repeats": _typed(data["repeats"], bool, "repeats") if "repeats" in data else None,
        "where": _listed(data.get("where", []), "where"),
        "unknowns": _unknowns(data["unknowns"]) if "unknowns" in data else None,
        "minimize": data.get("minimize"),
        "maximize": data.get("maximize"),
        "nearest": data.get("nearest") or None,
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
        return tomllib.loads(text, parse_float=Decimal)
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


def _grid(value: object, blank: str | None) -> Grid:
    rows = _listed(value, "grid")
    text = "\n".join(",".join(map(str, row)) if isinstance(row, list) else str(row) for row in rows)
    try:
        return read_grid(text, blank)
    except InputError as error:
        raise type(error)(
            f"in the grid, {error}".replace("the file holds no grid", "there are no rows")
        ) from None


def _cell(value: object) -> Cell:
    """A 1-based list such as [1, 2], or the same as the command line writes it."""
    items = plain_signs(value).split(",") if isinstance(value, str) else value
    if not isinstance(items, list) or len(items) != 2:
        raise InputError(f"a cell must be such as [1, 2], not {quoted(value)}")
    row, column = (whole(item, "each number of a cell") for item in items)
    return row - 1, column - 1


def _clue(value: object) -> tuple[Cell, object]:
    items = re.split("[,=，＝]", value, maxsplit=2) if isinstance(value, str) else value
    if not isinstance(items, list) or len(items) != 3:
        raise InputError(f'a clue must be such as [1, 2, 15] or "1,2=15", not {quoted(value)}')
    return _cell(items[:2]), items[2]


def _unknowns(value: object) -> dict[str, list[Cell]]:
    table = _typed(value, dict, "unknowns")
    return {
        letter: [_cell(cell) for cell in _listed(cells, "a letter's cells")]
        for letter, cells in table.items()
    }


def _extra_sum(value: object) -> ExtraSum:
    table = _typed(value, dict, "each of sums")
    _check_keys(table, ("name", "cells", "total", "share"), "key of an extra sum")
    if "total" in table and "share" in table:
        raise InputError("an extra sum takes a total or a share, not both")
    cells = tuple(_cell(cell) for cell in _typed(table.get("cells", []), list, "cells"))
    name = _typed(table.get("name", ""), str, "name")
    return ExtraSum(cells, table.get("total"), table.get("share", 1), name)


def _expected(value: object) -> Expected:
    table = _typed(value, dict, "expected")
    _check_keys(table, ("status", "squares", "classes", "source", "objective"), "key of expected")
    squares, classes = (_count(table.get(key), key) for key in ("squares", "classes"))
    verdicts = {"found" if count else "impossible" for count in (squares, classes) if count is not None}
    objective = exact(table["objective"], "the expected objective") if "objective" in table else None
    if objective is not None:
        verdicts.add("found")
    if "status" in table:
        if table["status"] not in ("found", "impossible"):
            raise unknown("expected status", table["status"], ("found", "impossible"))
        verdicts.add(table["status"])
    if len(verdicts) > 1:
        raise InputError("the expected status and counts contradict each other")
    source = _typed(table.get("source", ""), str, "source")
    return Expected(min(verdicts, default=None), squares, classes, source, objective)


def _count(value: object, what: str) -> int | None:
    """A count of any size. TOML promises only 64 bits, so digits in quotes do too."""
    if value is None:
        return None
    if not isinstance(value, int | str) or not re.fullmatch(r"[0-9]{1,1000}", str(value)):
        raise InputError(f"expected {what} must be a whole number from 0 up, not {quoted(value)}")
    return int(value)


def model_text(model: Model) -> str:
    """TOML that loads back to this model."""
    problem = model.problem
    settings: dict[str, Any] = {"format": problem.format, "title": model.title} | problem.to_dict()
    if problem.numbers == Problem(problem.order).numbers:
        del settings["numbers"]
    if problem.repeats == problem.numbers.is_any:  # the default
        del settings["repeats"]
    for extra in settings["sums"]:
        del extra["total" if extra["total"] is None else "share"]
    lines = _assignments(settings)
    if model.expected:
        lines += ["", "[expected]", *_assignments(asdict(model.expected))]
    return "\n".join(lines) + "\n"


def _assignments(table: dict[str, Any]) -> list[str]:
    return [f"{key} = {_toml(value)}" for key, value in table.items() if value not in (None, "", [])]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, Fraction) or (isinstance(value, int) and value >= 2**63):
        value = str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f").replace("\xa0", "\\u00a0")
