"""Writing a problem for other solvers."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cpmagic.analysis.parts import Tree
from cpmagic.analysis.plan import best_order, make_plan
from cpmagic.analysis.symmetry import find_group
from cpmagic.formats.text import name_of
from cpmagic.formulas.compiler import AUTO, Recipe, Slice, cell_moves, check_cell_variables, check_options
from cpmagic.formulas.decoding import decode
from cpmagic.formulas.dimacs import dimacs
from cpmagic.formulas.header import Origin, comments
from cpmagic.formulas.minizinc import minizinc
from cpmagic.formulas.opb import opb
from cpmagic.numbers import whole
from cpmagic.problem import Problem, as_problem
from cpmagic.support.compression import split_suffix, writing
from cpmagic.support.errors import InputError, LimitError, unknown
from cpmagic.support.files import PathLike
from cpmagic.support.limits import MAX_COUNT_ORDER

__all__ = ["FORMATS", "Export", "decode", "export", "format_for", "write"]

MAX_PARTS = 10_000
MAX_CLAUSES_IN_PARTS = 10**9

_PIECES_A_PART = 16  # finer pieces than parts, so that the parts come out alike in size


@dataclass(frozen=True)
class Export:
    """What was written. `constraints` are clauses in DIMACS; with parts, the figures are the largest part's."""

    format: str
    files: tuple[Path, ...]
    variables: int
    constraints: int
    encoding: str | None
    squares_per_model: int | None


Model = tuple[int, int, Iterable[str | bytes]]  # variables, constraints, content


def _cpsat(origin: Origin, as_text: bool) -> Model:
    from cpmagic.engines.cpsat.model import break_symmetry, build_model

    model, cells = build_model(origin.problem)
    model.name = f"{origin.problem}. {origin.relation()}"
    if origin.group:
        break_symmetry(model, cells, origin.group)
    with tempfile.TemporaryDirectory() as folder:  # the library writes only to a path, by its extension
        path = Path(folder, "model.txt" if as_text else "model.pb")
        if not model.export_to_file(str(path)):
            raise InputError(f"cannot write the CP-SAT model in the temporary folder {folder}")
        heading = [f"# {line}\n" for line in comments(origin, None, {})] * as_text
        return len(model.proto.variables), len(model.proto.constraints), [*heading, path.read_bytes()]


class Format(NamedTuple):
    extensions: tuple[str, ...]
    model: Callable[[Origin], Model] | None  # None for the one format that needs an encoding


FORMATS = {
    "dimacs": Format((".cnf", ".dimacs"), None),
    "opb": Format((".opb",), opb),
    "minizinc": Format((".mzn",), minizinc),
    "cpsat": Format((".pb", ".bin"), partial(_cpsat, as_text=False)),
    "cpsat-text": Format((".pbtxt", ".textproto", ".txtpb"), partial(_cpsat, as_text=True)),
}


# Formats that other solvers read. DIMACS under such a name would only mislead.
_FOREIGN = (
    ".smt2",
    ".smt",
    ".lp",
    ".mps",
    ".fzn",
    ".dzn",
    ".proto",
    ".wcnf",
    ".wbo",
    ".xml",
    ".xcsp",
    ".json",
)


def format_for(name: str | None, path: PathLike | None) -> str:
    """The format of this name or extension; failing that the file's, and failing that DIMACS."""
    owners = {extension: key for key, entry in FORMATS.items() for extension in entry.extensions}
    if name is None:
        inner = split_suffix(path or "")[0].name.lower().replace(".pb.txt", ".pbtxt")
        if (suffix := Path(inner).suffix) in _FOREIGN:
            known = ", ".join(entry.extensions[0] for entry in FORMATS.values())
            raise InputError(
                f"cannot write the format of {suffix} files: use one of {known}, or give --format"
            )
        return owners.get(suffix, "dimacs")
    if name not in FORMATS and f".{name}" not in owners:
        raise unknown("format", name, FORMATS)
    return owners.get(f".{name}", name)


def export(
    problem: Problem | int,
    output: PathLike | BinaryIO,
    format: str | None = None,
    encoding: str = AUTO,
    symmetry: str = "none",
    amo: str = AUTO,
    parts: int | None = None,
) -> Export:
    """Write a problem to a path or a binary stream, in one of `FORMATS`.

    With `parts`, `output` names a new or empty directory, which gets that many disjoint DIMACS files,
    or fewer if the problem does not split so far.
    """
    problem, path = as_problem(problem), Path(output) if isinstance(output, str | os.PathLike) else None
    format = format_for(format, path)
    make = FORMATS[format].model
    check_options(encoding, amo)
    if make and (encoding, amo, parts) != (AUTO, AUTO, None):
        raise InputError(f"encodings and parts are for DIMACS only, not for {format}")
    if not make:
        check_cell_variables(problem)
    origin = Origin(problem, symmetry, cell_moves(problem, symmetry))
    if parts is not None:
        if path is None:
            raise InputError("parts need a directory to go in: name one with -o")
        return _export_parts(origin, path, encoding, amo, whole(parts, "the number of parts"))
    if make:
        (variables, constraints, content), chosen = make(origin), None
    else:
        cnf = Recipe(problem, amo, origin.group).build(encoding)
        variables, constraints, chosen = cnf.variables, cnf.count_clauses(), cnf.encoding
        content = dimacs(cnf, constraints, origin, amo)
    write(content, output)
    return Export(format, (path,) if path else (), variables, constraints, chosen, origin.squares_per_model)


def write(content: Iterable[str | bytes], output: PathLike | BinaryIO) -> None:
    with writing(output) if isinstance(output, str | os.PathLike) else nullcontext(output) as stream:
        for piece in content:
            stream.write(piece.encode() if isinstance(piece, str) else piece)


def _export_parts(origin: Origin, folder: Path, encoding: str, amo: str, wanted: int) -> Export:
    problem = origin.problem
    if wanted < 1:
        raise InputError(f"the number of parts must be 1 or more, not {wanted}")
    if wanted > MAX_PARTS or problem.order > MAX_COUNT_ORDER:
        raise LimitError(f"parts are past the limit of {MAX_PARTS:,} files or of order {MAX_COUNT_ORDER}")
    entire = Recipe(problem, amo, origin.group).build(encoding)
    if entire.formula.size * wanted > MAX_CLAUSES_IN_PARTS:
        raise LimitError(
            f"{wanted:,} parts would be past the limit of {MAX_CLAUSES_IN_PARTS:,} clauses in all"
        )
    group = origin.group or find_group(problem, "none")
    group = group.along(best_order(group))
    tree = Tree(make_plan(problem, group.order), group)
    pieces = tree.split(*tree.shape_for(wanted * _PIECES_A_PART))
    count = max(1, min(wanted, len(pieces)))
    # The first part has no lower end and the last no upper one, so nothing can fall between them.
    cuts = [[low for low, _ in pieces[len(pieces) * k // count].values()] for k in range(1, count)]
    names = [f"part-{k:0{len(str(count))}}.cnf" for k in range(1, count + 1)]
    most = 0
    with _new_folder(folder) as draft:
        for k, (start, stop) in enumerate(pairwise([[], *cuts, []])):
            recipe = Recipe(problem, amo, origin.group and group, slice=Slice(group.order, start, stop))
            cnf = recipe.build(entire.encoding)
            clauses = cnf.count_clauses()
            write(dimacs(cnf, clauses, origin._replace(part=(k + 1, count)), amo), draft / names[k])
            most = max(most, clauses)
    files = tuple(folder / name for name in names)
    return Export("dimacs", files, cnf.variables, most, cnf.encoding, origin.squares_per_model)


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """A folder that appears whole or not at all. Never one with files: old parts would spoil a count."""
    try:
        target = folder.resolve()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{name_of(folder)} is in the way: parts go in a new or empty directory")
        draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
        draft.mkdir()
        try:
            yield draft
            if target.exists():  # someone may be standing in it
                for file in sorted(draft.iterdir()):
                    shutil.move(file, target)
            else:
                draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise InputError(f"cannot write {name_of(folder)}: {error.strerror or error}") from error
