"""From an order, a file or the name of a ready model to a problem."""

import inspect
import logging
import os
import re
from contextlib import nullcontext, suppress
from typing import Any

from cpmagic.formats.exported import exported_model
from cpmagic.formats.model import Draft, Model
from cpmagic.formats.rows import Line
from cpmagic.formats.sources import locate, read_draft, ready_models
from cpmagic.formats.text import naming
from cpmagic.formats.titles import Statement, statements
from cpmagic.numbers import Numbers, exact, plain_signs, simplest
from cpmagic.problem import Clues, Problem, place
from cpmagic.support.compression import opened
from cpmagic.support.errors import InputError, unknown
from cpmagic.support.files import PathLike
from cpmagic.support.limits import MAX_FILE_BYTES

__all__ = ["Source", "load", "load_model", "ready_models"]

Source = int | PathLike

_KEYWORDS = [name for name in inspect.signature(Problem).parameters if name not in ("order", "unit")]

log = logging.getLogger("cpmagic")


def load(source: Source, **overrides: Any) -> Problem:
    """The problem for an order, a file, "-" (standard input) or the name of a ready model.

    `overrides` are keywords of `Problem`. Givens and conditions join the file's; the others replace its
    settings. With `nearest=True`, the file's filled grid is the square to come nearest to.
    """
    return load_model(source, **overrides).problem


def load_model(source: Source, **overrides: Any) -> Model:
    """As `load`, with the file's title, and its expected result unless `overrides` change the problem."""
    for key in overrides:
        if key not in _KEYWORDS:
            raise unknown("keyword", key, _KEYWORDS)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    if overrides.get("nearest") is False:
        del overrides["nearest"]
    if not isinstance(source, str | os.PathLike) or _is_number(source):
        return Model(_problem(Draft(Problem(source).order), overrides))  # type: ignore[arg-type]  # it reads digits
    draft = _read(source, overrides.get("blank"))
    log_notes(draft)
    with naming(source):
        stated = stated_settings(draft, overrides)
    with nullcontext() if overrides else naming(source):
        problem = _problem(draft, overrides, stated)
    unchanged = not overrides
    if draft.expected and overrides:
        with suppress(InputError):
            unchanged = problem == _problem(draft, {}, stated_settings(draft, {}))
    return Model(problem, draft.title, draft.expected if unchanged else None)


def _is_number(source: PathLike) -> bool:
    if not isinstance(source, str):
        return False
    text = plain_signs(source).strip()
    if re.fullmatch(r"[+-]?\d*[.,]\d+", text):
        return not os.path.lexists(source)
    return bool(re.fullmatch(r"[+-]?\d+", text))


def _read(source: PathLike, blank: Any) -> Draft:
    path = locate(source)
    with naming(source):
        with opened(path) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        exported = exported_model(data)
        if exported is None:
            return read_draft(data, path, blank)
    keywords = {name: getattr(exported.problem, name) for name in (*_KEYWORDS, "unit") if name != "blank"}
    return Draft(exported.problem.order, None, keywords.pop("givens"), keywords, exported.title)


def log_notes(draft: Draft) -> None:
    """Tells the user what was left out of the grid."""
    for note in draft.grid.notes if draft.grid else ():
        log.info(note)


def stated_settings(draft: Draft, overrides: dict[str, Any], checking: bool = False) -> dict[str, Any]:
    """The keywords of `Problem` that the file's titles and totals give, but for those that are overridden.

    A doubtful title is an error, unless we are only `checking` a square.
    """
    grid = draft.grid
    settings: dict[str, Any] = {}
    found = list(statements(grid.titles if grid else draft.title_lines, draft.order))
    totals = sorted(map(simplest, grid.totals)) if grid else []
    if len(totals) == 1:
        found.append(Statement(Line(0, ""), "sum", totals[0]))
    elif totals and not checking:
        raise InputError(
            f"the margins give the totals {totals[0]} and {totals[1]}, but a magic square has one; "
            'for lines with totals of their own, write a model with kind = "free" and sums'
        )
    for line, key, value, sure in sorted(found, key=lambda statement: not statement.sure):
        origin = str(line) if line.number else "the total in the margins"
        known = settings.get(key, draft.keywords.get(key))
        if key in overrides or (checking and not sure) or _agrees(key, value, known):
            continue
        if not sure and key == "sum" and value == Problem(draft.order).line_sum():
            continue
        if not sure:
            option = f"`{key}`" if value is None else f'`{key}="{value}"`'
            raise InputError(
                f"{origin} may state the {key}; give {option} if so, or else start the line with #"
            )
        if key == "kinds":
            value = [*(known or ()), value]
        elif known is not None:
            raise InputError(f"{origin} gives the {key} as {value}, but the file also gives {known}")
        settings[key] = value
    return settings


def _agrees(key: str, value: Any, known: Any) -> bool:
    """Whether a title's value adds nothing to what is known."""
    if key == "kinds":
        return value in (known or ())
    if key == "numbers":
        return known is not None and (value is None or Numbers.of(known) == Numbers.of(value))
    if key == "sum" and known is not None:
        return bool(exact(known, "the sum") == value)
    return bool(known == value)


def _problem(draft: Draft, overrides: dict[str, Any], stated: dict[str, Any] | None = None) -> Problem:
    stated = dict(stated or {})
    line_sum = stated.pop("sum", None)
    keywords = draft.keywords | stated | overrides
    if "where" in overrides and draft.keywords.get("where"):
        added = overrides["where"]
        keywords["where"] = [*draft.keywords["where"], *([added] if isinstance(added, str) else added)]
    if keywords.get("nearest") is True:
        keywords["nearest"], clues = filled_square(draft, "`nearest`"), Clues.of(draft.order, ())
    else:
        clues = _clues(draft, zeros=_lists_zero(keywords.get("numbers")))
    blank = keywords.pop("blank", None)
    if "givens" in overrides:
        clues = clues.overridden(Clues.of(draft.order, overrides["givens"], blank))
    if draft.grid and draft.grid.letters:
        keywords["unknowns"] = draft.grid.letters | dict(keywords.get("unknowns") or {})
    keywords["givens"] = clues
    problem = Problem(draft.order, **keywords)
    implied = problem.line_sum(problem.sum_power)
    if line_sum is None or line_sum == implied:
        return problem
    if implied is None or keywords.get("numbers") is not None:
        return problem.replace(sum=line_sum)
    log.info(
        "1..%d cannot give %s, so any numbers may be used; `numbers` says which.", problem.size, line_sum
    )
    return problem.replace(sum=line_sum, numbers="any")


def _lists_zero(numbers: Any) -> bool:
    return numbers is not None and not (pool := Numbers.of(numbers)).is_any and 0 in pool


def _clues(draft: Draft, zeros: bool) -> Clues:
    listed = draft.givens or Clues.of(draft.order, ())
    if draft.grid is None:
        return listed
    return draft.grid.clues(zeros).joined(listed) if listed else draft.grid.clues(zeros)


def filled_square(draft: Draft, job: str) -> Clues:
    """Every cell of a file, for a job that needs them all. Here 0 is a number like any other."""
    clues = _clues(draft, zeros=True)
    if len(clues) < draft.order**2:
        gaps = (clues.cells != range(len(clues))).nonzero()[0]
        blank = place(gaps[0] if len(gaps) else len(clues), draft.order)
        raise InputError(f"{blank} is blank, but {job} needs a filled grid")
    return clues
