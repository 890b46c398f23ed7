"""`cpmagic estimate`."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from cpmagic.cli import DONE, INTERRUPTED
from cpmagic.cli.common import duration, json_option, print_json, progress_bar, seed_option, workers_option
from cpmagic.cli.options import problem_argument, problem_options
from cpmagic.cli.render import show_facts
from cpmagic.support.errors import Interrupted

if TYPE_CHECKING:
    from cpmagic.search.estimate import Estimate


def _power_of_ten(log10: float, digits: int) -> str:
    """Ten to this power, which a float may not hold, to so many significant digits."""
    exponent = math.floor(log10)
    if exponent < 6:
        return f"{round(10**log10, min(digits - 1 - exponent, 0)):,.0f}"
    mantissa, _, carry = f"{10 ** (log10 - exponent):.{digits - 1}e}".partition("e")
    return f"{mantissa}e{exponent + int(carry)}"


def _figure(middle: float | None, low: float | None, high: float | None) -> str:
    """An estimate and its interval, with as many digits as the interval's width can bear."""
    assert middle is not None and low is not None and high is not None
    digits = min(max(1 - math.floor(math.log10(high - low + 1e-9)), 2), 7)
    about, least, most = (_power_of_ten(end, digits) for end in (middle, low, high))
    reach = max(high - middle, middle - low)
    within = f", within {100 * (10**reach - 1):.2g}%" if reach < 0.17 else ""
    return f"about {about} (95% interval {least} to {most}{within})"


def _classes(result: "Estimate") -> str:
    return _figure(result.log10_classes, result.log10_low, result.log10_high)


def _facts(result: "Estimate") -> dict[str, str]:
    if result.status == "impossible":
        return {"squares": "none", "reason": f"{result.reason}"}
    if result.status == "unseen":
        return {"squares": "no estimate", "reason": f"{result.reason}; try a longer --time-limit"}
    under = f"{result.symmetries} of the 8 rotations and reflections"
    if result.status == "exact":
        squares, classes = f"exactly {result.squares:,}", f"exactly {result.classes:,}"
        basis = "the whole search tree"
    else:
        squares = _figure(result.log10_squares, result.log10_squares_low, result.log10_squares_high)
        classes = _classes(result)
        basis = f"{result.runs:,} independent runs; squares seen: {result.squares_seen:,}"
    facts = {"squares": squares, "classes": classes, "symmetries": under, "from": basis}
    return facts | {"warning": f"{result.reason}; try a longer --time-limit"} if result.reason else facts


@click.command("estimate")
@problem_argument
@problem_options
@click.option("--strategy", default="auto", metavar="NAME", help="auto, or tree-sampling, which it picks.")
@seed_option
@click.option("--time-limit", type=float, metavar="SECONDS", help="How long to sample. Default: 10.")
@workers_option
@json_option
def command(
    source: str,
    overrides: dict[str, Any],
    strategy: str,
    seed: int,
    time_limit: float | None,
    workers: int | None,
    as_json: bool,
) -> int:
    """Approximate a count that is out of reach, with a 95% interval.

    PROBLEM is an order or a file. Four times as long gives an interval half as wide.
    """
    from cpmagic.formats.load import load
    from cpmagic.search.estimate import DEFAULT_SECONDS, estimate

    problem, code = load(source, **overrides), DONE
    with progress_bar() as show:

        def progress(so_far: "Estimate") -> None:
            text = f"classes: {_classes(so_far)}" if so_far.status == "estimated" else "no square seen yet"
            show(so_far.seconds / (time_limit or DEFAULT_SECONDS), text)

        try:
            result = estimate(problem, seed, time_limit, workers, progress, strategy)
        except Interrupted as stop:
            result, code = stop.result, INTERRUPTED
    if as_json:
        print_json(asdict(result) | {"seconds": round(result.seconds, 4)})
    else:
        how = {"strategy": result.strategy, "time": duration(result.seconds)}
        show_facts({"problem": str(problem)} | _facts(result) | how)
    return code
