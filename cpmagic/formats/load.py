"""From an order, a file or the name of a ready model to a problem."""

import difflib
import os
import re
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np

from cpmagic.formats.csplib import is_instance, read_instance
from cpmagic.formats.grid import NPY_MAGIC, read_grid, read_npy
from cpmagic.formats.model import Draft, Model, is_model, read_model
from cpmagic.formats.text import decoded, naming, read_bytes
from cpmagic.formats.titles import check_titles, title_lines
from cpmagic.numbers import Numbers, plain_signs
from cpmagic.problem import Clues, Problem, place
from cpmagic.result import Square
from cpmagic.support.errors import InputError, quoted, unknown
from cpmagic.support.files import PathLike

Source = int | PathLike

_OVERRIDES = ("kinds", "givens", "numbers", "sum", "repeats", "sums")


def ready_models() -> dict[str, Path]:
    """The models that come with cpmagic, by name: inside an installed package, beside a checkout's."""
    package = Path(__file__).resolve().parent.parent
    folder = package / "models" if (package / "models").is_dir() else package.parent / "models"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load(source: Source, **overrides: Any) -> Problem:
    """The problem for an order, a file, "-" (standard input) or the name of a ready model.

    `overrides` are keywords of `Problem`. Givens join the file's clues; the others replace its settings.
    """
    return load_model(source, **overrides).problem


def load_model(source: Source, **overrides: Any) -> Model:
    """As `load`, with the file's title, and its expected result unless `overrides` change the problem."""
    for key in overrides.keys() - _OVERRIDES:
        raise unknown("keyword", key, _OVERRIDES)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    if not isinstance(source, str | os.PathLike) or _is_number(source):
        return Model(Problem(source, **overrides))  # type: ignore[arg-type]  # Problem reads digits
    draft = _read(source)
    with nullcontext() if overrides else naming(source):
        problem = _problem(draft, overrides)
    with naming(source):
        check_titles(draft.title_lines, problem, overrides)
    unchanged = not overrides
    if draft.expected and overrides:
        with suppress(InputError):
            unchanged = problem == _problem(draft, {})
    return Model(problem, draft.title, draft.expected if unchanged else None)


def load_square(path: PathLike) -> Square:
    """The filled square in a file, or on standard input for "-". Here 0 is a number like any other."""
    draft = _read(path)
    with naming(path):
        if draft.grid is not None and not draft.givens and draft.grid.filled.all():
            return draft.grid.values
        clues = _clues(draft, zeros=True)
        if len(clues) < draft.order**2:
            gaps = np.flatnonzero(clues.cells != np.arange(len(clues)))
            blank = place(gaps[0] if len(gaps) else len(clues), draft.order)
            raise InputError(f"{blank} is blank; check needs a filled square, and solve fills one")
    return clues.numbers.reshape(draft.order, draft.order)


def _is_number(source: PathLike) -> bool:
    if not isinstance(source, str):
        return False
    text = plain_signs(source).strip()
    return bool(
        re.fullmatch(r"[+-]?\d+", text) or (re.fullmatch(r"[+-]?\d*[.,]\d+", text) and not _exists(source))
    )


def _exists(path: PathLike) -> bool:
    return os.path.lexists(path)  # unlike pathlib, it takes a name too long for the system


def _locate(source: PathLike) -> PathLike:
    models = ready_models() if source != "-" and not os.path.isfile(source) else {}  # noqa: PTH113
    if (name := os.fspath(source).removesuffix(".toml")) in models:
        return models[name]
    if source == "-" or _exists(source):
        return source
    close = difflib.get_close_matches(Path(source).stem[:100], models, n=1, cutoff=0.75)
    hint = f"; did you mean the ready model {close[0]}?" if close else ""
    raise InputError(f"{quoted(source, 200)} is not a file, an order or a ready model{hint}")


def _read(source: PathLike) -> Draft:
    path = _locate(source)
    suffix = Path(path).suffix.lower()
    data = read_bytes(path)
    content = data if data.startswith(NPY_MAGIC) else decoded(data, source)
    del data  # a large grid should not be held twice
    with naming(source):
        if isinstance(content, bytes):
            grid = read_npy(content)
            return Draft(len(grid.values), grid)
        if suffix == ".toml" or is_model(content):
            return read_model(content)
        if is_instance(content, named_dat=suffix == ".dat"):
            clues = read_instance(content)
            return Draft(clues.order, givens=clues, title_lines=title_lines(content))
        grid = read_grid(content)
    return Draft(len(grid.values), grid, title=grid.title, title_lines=title_lines(content))


def _clues(draft: Draft, zeros: bool) -> Clues:
    """The file's own clues. Without `zeros`, a 0 in the grid is a blank."""
    listed = draft.givens or Clues.of(draft.order, ())
    if draft.grid is None:
        return listed
    values, filled, _ = draft.grid
    cells = np.flatnonzero(filled if zeros else filled & (values != 0))
    return Clues(draft.order, np.r_[cells, listed.cells], np.r_[values.ravel()[cells], listed.numbers])


def _problem(draft: Draft, overrides: dict[str, Any]) -> Problem:
    keywords = draft.keywords | overrides
    if keywords.get("numbers") is not None:
        keywords["numbers"] = Numbers.of(keywords["numbers"])
    clues = _clues(draft, zeros=0 in (keywords.get("numbers") or ()))
    if "givens" in overrides:
        clues = clues.overridden(Clues.of(draft.order, overrides["givens"]))
    keywords["givens"] = clues
    return Problem(draft.order, **keywords)
