"""`cpmagic solve`."""

import time
from typing import Any

import click

from cpmagic.cli import INTERRUPTED
from cpmagic.cli.common import duration, progress_bar
from cpmagic.cli.options import problem_argument, problem_options, search_options
from cpmagic.cli.render import show_solution
from cpmagic.support.errors import InputError, Interrupted


@click.command()
@problem_argument
@problem_options
@click.option("--unique", is_flag=True, help="Also decide whether the square is the only one.")
@click.option("-o", "--output", metavar="FILE", help="Write the square as text, .csv, .tsv, .json or .npy.")
@click.option("--proof", metavar="FILE", help="If there is no square, write a DRAT proof and its formula.")
@search_options
def command(
    source: str,
    overrides: dict[str, Any],
    unique: bool,
    output: str | None,
    proof: str | None,
    as_json: bool,
    **search: Any,
) -> int:
    """Find one square, or say why there is none.

    PROBLEM is an order, a grid file, a CSPLib .dat, a TOML model, or - for standard input.
    """
    from cpmagic.formats.load import load
    from cpmagic.formats.squares import check_destination, write_square
    from cpmagic.search import solve

    problem, output = load(source, **overrides), None if output == "-" else output
    if output:
        check_destination(output)
    if proof and unique:
        raise InputError("--proof and --unique cannot be combined")
    interrupted, start = False, time.monotonic()
    try:
        if proof:
            from cpmagic.search.proof import solve_with_proof

            solution = solve_with_proof(
                problem, proof, search["strategy"], search["seed"], search["time_limit"]
            )
        else:
            with progress_bar() as show:

                def tick() -> None:
                    show(None, f"searching for {duration(time.monotonic() - start)}")

                solution = solve(problem, unique=unique, progress=tick, **search)
    except Interrupted as stop:
        solution, interrupted = stop.result, True
    if solution.square is None:
        output = None
    elif output:
        write_square(solution.square, output)
    code = show_solution(problem, solution, as_json, output, unique)
    return INTERRUPTED if interrupted else code
