"""`cpmagic export`."""

import os
import sys
from typing import Any

import click

from cpmagic.cli import DONE
from cpmagic.cli.common import json_option, note, print_json
from cpmagic.cli.options import problem_argument, problem_options
from cpmagic.formulas.encodings import ENCODINGS
from cpmagic.support.errors import InputError
from cpmagic.support.files import check_destination
from cpmagic.support.wording import plural

_CONTRADICTION = (
    "is a plain contradiction: the translation saw that there is no square, so no solver is tested."
)


@click.command()
@problem_argument
@problem_options
@click.option("-o", "--output", metavar="PATH", help="Default: standard output. Add .gz or .xz to compress.")
@click.option(
    "--format",
    metavar="F",
    help="dimacs, opb, minizinc, cpsat or cpsat-text. Default: by extension, or dimacs.",
)
@click.option("--encoding", default="auto", metavar="E", help=f"{', '.join(ENCODINGS)}. Default: by size.")
@click.option(
    "--amo", default="auto", metavar="A", help="At-most-one encoding, such as pairwise or seqcounter."
)
@click.option(
    "--symmetry", default="none", metavar="none|dihedral|full", help="What to break. Default: none."
)
@click.option("--parts", type=int, metavar="N", help="Write N disjoint formulas into the directory of -o.")
@click.option("--shuffle", type=int, metavar="SEED", help="Put the variables and clauses in a random order.")
@json_option
def command(source: str, overrides: dict[str, Any], output: str | None, as_json: bool, **options: Any) -> int:
    """Write DIMACS CNF, OPB, MiniZinc or a CP-SAT model.

    PROBLEM is an order, a grid file, a CSPLib .dat, a TOML model, or - for standard input. It may also be
    a folder of such files, and -o then names a folder for their formulas.
    """
    from cpmagic.formats.load import load_model
    from cpmagic.search.export import export, format_for

    output = None if output == "-" else output
    if os.path.isdir(source) and not source.isdecimal():  # noqa: PTH112, which takes a name of any length
        return _export_folder(source, output, overrides, as_json, options)
    model = load_model(source, **overrides)
    if output is None and as_json:
        raise InputError("--json needs -o, since the model would go to standard output too")
    if output is None and sys.stdout.isatty() and format_for(options["format"], None) == "cpsat":
        raise InputError("a CP-SAT model is binary: name a file with -o, or use --format cpsat-text")
    if output is not None and options["parts"] is None:
        check_destination(output, source)
    done = export(
        model.problem, sys.stdout.buffer if output is None else output, title=model.title, **options
    )
    sys.stdout.buffer.flush()
    constraint = "clause" if done.encoding else "constraint"
    size = f"{plural(done.variables, 'variable')} and {plural(done.constraints, constraint)}"
    how = f"{done.format}, {done.encoding} encoding" if done.encoding else done.format
    if as_json:
        print_json(done.figures() | {"files": list(map(str, done.files))})
    elif options["parts"] is None:
        note(f"Wrote {size} ({how}){f' to {output}' if output else ''}.")
    else:
        note(f"Wrote {plural(len(done.files), 'formula')} of at most {size} ({how}) to {output}.")
        if len(done.files) < options["parts"]:
            note(f"The problem does not split into {options['parts']:,} parts.")
    if done.contradiction:
        note(f"The formula {_CONTRADICTION}")
    return DONE


def _export_folder(
    folder: str, output: str | None, overrides: dict[str, Any], as_json: bool, options: dict[str, Any]
) -> int:
    from cpmagic.formats.folder import MANIFEST
    from cpmagic.search.export import export_folder

    if output is None:
        raise InputError("the formulas of a folder need a folder to go in: name one with -o")
    manifest = export_folder(folder, output, overrides, **options)
    if as_json:
        print_json(manifest)
    else:
        note(f"Wrote {plural(len(manifest['formulas']), 'formula')} and {MANIFEST} to {output}.")
    for entry in manifest["formulas"]:
        if entry["contradiction"]:
            note(f"{entry['file']} {_CONTRADICTION}")
    return DONE
