"""`cpmagic export`."""

import sys
from typing import Any

import click

from cpmagic.cli import DONE
from cpmagic.cli.common import json_option, note, print_json
from cpmagic.cli.options import problem_argument, problem_options
from cpmagic.formulas.encodings import ENCODINGS
from cpmagic.support.errors import InputError


@click.command()
@problem_argument
@problem_options
@click.option("-o", "--output", metavar="FILE", help="Default: standard output. Add .gz or .xz to compress.")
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
@json_option
def command(source: str, overrides: dict[str, Any], output: str | None, as_json: bool, **options: Any) -> int:
    """Write DIMACS CNF, OPB, MiniZinc or a CP-SAT model.

    PROBLEM is an order, a grid file, a CSPLib .dat, a TOML model, or - for standard input.
    """
    from cpmagic.formats.load import load
    from cpmagic.search.export import export, format_for

    problem, output = load(source, **overrides), None if output == "-" else output
    if output is None and as_json:
        raise InputError("--json needs -o, since the model would go to standard output too")
    if output is None and sys.stdout.isatty() and format_for(options["format"], None) == "cpsat":
        raise InputError("a CP-SAT model is binary: name a file with -o, or use --format cpsat-text")
    done = export(problem, sys.stdout.buffer if output is None else output, **options)
    sys.stdout.buffer.flush()
    kind = "clauses" if done.encoding else "constraints"
    if as_json:
        fields = {kind if key == "constraints" else key: value for key, value in vars(done).items()}
        print_json(fields | {"files": list(map(str, done.files))})
        return DONE
    size = f"{done.variables:,} variables and {done.constraints:,} {kind}"
    how = f"{done.format}, {done.encoding} encoding" if done.encoding else done.format
    if options["parts"] is None:
        note(f"Wrote {size} ({how}){f' to {output}' if output else ''}.")
    else:
        note(f"Wrote {len(done.files):,} formulas of at most {size} ({how}) to {output}.")
        if len(done.files) < options["parts"]:
            note(f"The problem does not split into {options['parts']:,} parts.")
    return DONE
