"""Writing a problem for other solvers."""

import hashlib
import io
import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from cpmagic.analysis.parts import Tree
from cpmagic.analysis.plan import best_order, make_plan
from cpmagic.analysis.symmetry import find_group
from cpmagic.formats.folder import MANIFEST, problem_files
from cpmagic.formats.load import load_model
from cpmagic.formats.model import Expected
from cpmagic.formats.text import name_of, naming
from cpmagic.formulas.compiler import (
    AUTO,
    Recipe,
    Slice,
    cell_moves,
    check_cell_variables,
    check_options,
    exportable,
)
from cpmagic.formulas.decoding import decode
from cpmagic.formulas.dimacs import dimacs
from cpmagic.formulas.header import Origin, comments
from cpmagic.formulas.minizinc import minizinc
from cpmagic.formulas.opb import opb
from cpmagic.numbers import whole
from cpmagic.problem import Problem
from cpmagic.support.compression import split_suffix, writing
from cpmagic.support.errors import InputError, LimitError, unknown
from cpmagic.support.files import PathLike, draft_beside
from cpmagic.support.limits import MAX_COUNT_ORDER
from cpmagic.support.version import __version__

__all__ = ["FORMATS", "Export", "decode", "export", "export_folder", "format_for", "write"]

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
    contradiction: bool = False  # whether the formula says outright that there is no square

    def figures(self) -> dict[str, Any]:
        """All but the files, as JSON names them."""
        names = {"constraints": "clauses"} if self.encoding else {}
        return {names.get(key, key): value for key, value in vars(self).items() if key != "files"}


Written = tuple[int, int, Iterable[str | bytes]]  # variables, constraints, content


def _cpsat(origin: Origin, as_text: bool) -> Written:
    from cpmagic.engines.cpsat.model import break_symmetry, build_model

    model, cells = build_model(origin.problem.scaled())
    model.name = f"{origin.problem}. {origin.relation()}"
    if origin.group:
        break_symmetry(model, cells, origin.group)
    with tempfile.TemporaryDirectory() as folder:  # the library writes only to a path, by its extension
        path = Path(folder, "model.txt" if as_text else "model.pb")
        if not model.export_to_file(str(path)):
            raise InputError(f"cannot write the CP-SAT model in the temporary folder {folder}")
        heading = [f"# {line}\n" for line in comments(origin, None, {})] if as_text else []
        return len(model.proto.variables), len(model.proto.constraints), [*heading, path.read_bytes()]


class Format(NamedTuple):
    extensions: tuple[str, ...]
    make: Callable[[Origin], Written] | None  # None for the one format that needs an encoding


FORMATS = {
    "dimacs": Format((".cnf", ".dimacs"), None),
    "opb": Format((".opb",), opb),
    "minizinc": Format((".mzn",), minizinc),
    "cpsat": Format((".pb", ".bin"), partial(_cpsat, as_text=False)),
    "cpsat-text": Format((".pbtxt", ".textproto", ".txtpb"), partial(_cpsat, as_text=True)),
}


# Formats that other solvers read. DIMACS under such a name would only mislead.
_FOREIGN = (
    *(".smt2", ".smt", ".lp", ".mps", ".fzn", ".dzn", ".proto", ".wcnf", ".wbo", ".xml", ".xcsp"),
    *(".json", ".toml", ".csv", ".xlsx"),
)


def format_for(name: str | None, path: PathLike | None) -> str:
    """The format of this name or extension; failing that the file's, and failing that DIMACS."""
    owners = {extension: key for key, entry in FORMATS.items() for extension in entry.extensions}
    if name is None:
        inner = split_suffix(path or "")[0].name.lower().replace(".pb.txt", ".pbtxt")
        if (suffix := Path(inner).suffix) in _FOREIGN:
            known = ", ".join(entry.extensions[0] for entry in FORMATS.values())
            raise InputError(
                f"cannot write the format of {suffix} files: use one of {known}, or give `format`"
            )
        return owners.get(suffix, "dimacs")
    if str(name) not in FORMATS and f".{name}" not in owners:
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
    shuffle: int | None = None,
    title: str = "",
) -> Export:
    """Write a problem to a path or a binary stream, in one of `FORMATS`.

    With `parts`, `output` names a new or empty directory, which gets that many disjoint DIMACS files,
    or fewer if the problem does not split so far. `shuffle` is a seed for the order of variables and clauses.
    """
    problem, path = exportable(problem), Path(output) if isinstance(output, str | os.PathLike) else None
    if path is None and (not hasattr(output, "write") or isinstance(output, io.TextIOBase)):
        raise InputError(f"`output` must be a path or a binary stream, not {type(output).__name__}")
    format = format_for(format, path)
    make = FORMATS[format].make
    check_options(encoding, amo)
    if make and (encoding, amo, parts, shuffle) != (AUTO, AUTO, None, None):
        raise InputError(f"`encoding`, `amo`, `parts` and `shuffle` are for DIMACS only, not for {format}")
    if shuffle is not None and (shuffle := whole(shuffle, "`shuffle`")) < 0:
        raise InputError(f"`shuffle` takes a seed of 0 or more, not {shuffle}")
    if not make:
        check_cell_variables(problem)
    origin = Origin(problem, symmetry, cell_moves(problem, symmetry), title=str(title))
    if parts is not None:
        if path is None:
            raise InputError("`parts` need a directory to go in: name one as the `output`")
        return _export_parts(origin, path, encoding, amo, shuffle, whole(parts, "the number of parts"))
    files = (path,) if path else ()
    if make:
        variables, constraints, content = make(origin)
        write(content, output)
        return Export(format, files, variables, constraints, None, origin.squares_per_model)
    cnf = Recipe(problem, amo, origin.group).build(encoding)
    clauses, contradiction = cnf.formula.survey
    write(dimacs(cnf, origin, amo, shuffle), output)
    return Export(
        format, files, cnf.variables, clauses, cnf.encoding, origin.squares_per_model, contradiction
    )


def export_folder(
    folder: PathLike, output: PathLike, overrides: Mapping[str, Any] | None = None, **options: Any
) -> dict[str, Any]:
    """Export each problem in a folder into a new or empty one. Returns the manifest, which is written too.

    `overrides` are keywords of `load`, and `options` are those of `export`.
    """
    if options.get("parts") is not None:
        raise InputError("`parts` are for one problem, not for a folder")
    sources, extension = problem_files(folder), FORMATS[format_for(options.get("format"), None)].extensions[0]
    stems = Counter(source.stem for source in sources)
    entries = []
    with _new_folder(Path(output)) as draft:
        for source in sources:
            model = load_model(source, **overrides or {})
            expected = model.expected or Expected()
            file = draft / f"{source.stem if stems[source.stem] == 1 else source.name}{extension}"
            with naming(source):
                done = export(model.problem, file, title=model.title, **options)
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            entries.append(
                {"file": file.name, "model": source.name, "title": model.title}
                | {"expected": expected.status, "squares": expected.squares, "source": expected.source}
                | done.figures()
                | {"bytes": file.stat().st_size, "sha256": digest}
            )
        manifest = {"version": __version__, "options": options, "formulas": entries}
        write([json.dumps(manifest, indent=2, sort_keys=True), "\n"], draft / MANIFEST)
    return manifest


def write(content: Iterable[str | bytes], output: PathLike | BinaryIO) -> None:
    with writing(output) if isinstance(output, str | os.PathLike) else nullcontext(output) as stream:
        for piece in content:
            stream.write(piece.encode() if isinstance(piece, str) else piece)


def _export_parts(
    origin: Origin, folder: Path, encoding: str, amo: str, shuffle: int | None, wanted: int
) -> Export:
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
    group = origin.group or find_group(problem.scaled(), "none")
    group = group.along(best_order(group))
    tree = Tree(make_plan(group.problem, group.order), group)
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
            write(dimacs(cnf, origin._replace(part=(k + 1, count)), amo, shuffle), draft / names[k])
            most = max(most, cnf.formula.survey.clauses)
    files = tuple(folder / name for name in names)
    return Export("dimacs", files, cnf.variables, most, cnf.encoding, origin.squares_per_model)


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """A folder that appears whole or not at all. Never one with files, which would mix with the new."""
    try:
        target = folder.resolve()
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{name_of(folder)} is in the way: name a new or empty directory")
        draft = draft_beside(target)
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
