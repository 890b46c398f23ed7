"""`cpmagic decode`."""

import click

from cpmagic.cli.common import json_option
from cpmagic.cli.render import show_solution


@click.command()
@click.argument("formula", metavar="CNF")
@click.argument("answer", metavar="ANSWER")
@json_option
def command(formula: str, answer: str, as_json: bool) -> int:
    """Turn a SAT solver's answer into a verified square.

    CNF is a file from `cpmagic export`. ANSWER holds the solver's output, MiniSat's result file or bare
    literals; - is standard input.
    """
    from cpmagic.formulas.decoding import decode_with_problem

    return show_solution(*decode_with_problem(formula, answer), as_json)
