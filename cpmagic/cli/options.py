"""The options that describe a problem and a search."""

import functools
import re
from collections.abc import Callable
from typing import Any

import click

from cpmagic.cli.common import json_option, seed_option, stacked, time_limit_option, workers_option
from cpmagic.support.errors import InputError, quoted

problem_argument = click.argument("source", metavar="PROBLEM")
strategy_option = click.option(
    "--strategy",
    default="auto",
    metavar="NAME[:KEY=VALUE,...]",
    help="See `cpmagic strategies`. Default: auto.",
)
search_options = stacked(strategy_option, seed_option, time_limit_option, workers_option, json_option)

_problem_options = stacked(
    click.option("--given", multiple=True, metavar="ROW,COL=VALUE", help="A clue, 1-based. Repeatable."),
    click.option("--kind", multiple=True, metavar="KIND", help="Such as pandiagonal or bimagic. Repeatable."),
    click.option(
        "--numbers",
        metavar="SPEC",
        help="Such as 0..15, 5,17,29, 2,4,...,18, primes, odd:1..17 or any. "
        "Default: 1..n², or any if a clue is not among those.",
    ),
    click.option("--sum", "line_sum", metavar="S", help="The line sum. Default: what the numbers imply."),
    click.option("--repeats/--no-repeats", default=None, help="Let any number be used any number of times."),
    click.option(
        "--where",
        multiple=True,
        metavar="CONDITION",
        help="Such as 'r1c1 + 2*r2c2 <= S - 3' or 'r2c2:r4c4 in odd'. Repeatable.",
    ),
    click.option("--blank", metavar="MARK", help="What marks a blank in the grid, such as 0 or -1."),
)


def parse_cell(text: str, option: str) -> tuple[int, int]:
    """A 1-based `ROW,COL` as a 0-based cell."""
    from cpmagic.numbers import plain_signs

    match = re.fullmatch(r"\s*\(?(-?\d{1,9})\s*,\s*(-?\d{1,9})\)?\s*", plain_signs(text))
    if not match:
        raise InputError(f"cannot read {quoted(text)} in {option}: write ROW,COL such as 1,2")
    return int(match[1]) - 1, int(match[2]) - 1


def _parse_clue(text: str) -> tuple[tuple[int, int], str]:
    cell, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"cannot read --given {quoted(text)}: write ROW,COL=VALUE such as 1,2=15")
    return parse_cell(cell, "--given"), value


def problem_options(command: Callable[..., int]) -> Callable[..., int]:
    """Adds the problem options, and hands them over as `overrides`: keywords for `load`."""

    @functools.wraps(command)
    def gathered(
        given: tuple[str, ...],
        kind: tuple[str, ...],
        numbers: str | None,
        line_sum: str | None,
        repeats: bool | None,
        where: tuple[str, ...],
        blank: str | None,
        **others: Any,
    ) -> int:
        overrides = {
            "givens": [_parse_clue(text) for text in given] or None,
            "kinds": [name for names in kind for name in names.split(",")] or None,
            "numbers": numbers,
            "sum": line_sum,
            "repeats": repeats,
            "where": list(where) or None,
            "blank": blank,
        }
        return command(
            overrides={key: value for key, value in overrides.items() if value is not None}, **others
        )

    decorated: Callable[..., int] = _problem_options(gathered)
    return decorated
