"""`cpmagic decode`."""

import json

import click

from cpmagic.cli import DONE
from cpmagic.cli.common import json_option, note
from cpmagic.cli.render import show_solution, show_square


@click.command()
@click.argument("formula", metavar="FORMULA")
@click.argument("answer", metavar="ANSWER")
@click.option("--proof", metavar="FILE", help="A DRAT proof, text or binary, to check if there is no model.")
@json_option
def command(formula: str, answer: str, proof: str | None, as_json: bool) -> int:
    """Turn a solver's answer into verified squares, or check its proof.

    FORMULA is a DIMACS, OPB or MiniZinc file from `cpmagic export`. ANSWER holds the solver's output,
    MiniSat's result file or bare literals; - is standard input.
    """
    from cpmagic.formats.squares import square_json
    from cpmagic.formulas.decoding import decode

    result = decode(formula, answer, proof)
    assert result.problem is not None
    extra: dict[str, object] = {"decoded": result.decoded, "proved": result.proved}
    if as_json and result.decoded > 1:
        extra["squares"] = [json.loads(square_json(square, result.problem)) for square in result.squares]
    if as_json or result.decoded <= 1:
        return show_solution(result.problem, result, as_json, extra=extra)
    for index, square in enumerate(result.squares):
        if index:
            print()
        show_square(result.problem, square)
    note(f"{result.decoded:,} different squares of {result.problem}. Each is verified.")
    return DONE
