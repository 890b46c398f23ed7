"""`cpmagic list`."""

import sys
from collections.abc import Iterator
from contextlib import closing, nullcontext
from typing import TYPE_CHECKING, Any

import click

from cpmagic.cli import DONE, INTERRUPTED, STOPPED
from cpmagic.cli.common import duration, json_text, note, progress_bar
from cpmagic.cli.options import problem_argument, problem_options, search_options
from cpmagic.cli.render import fits_terminal, show_square
from cpmagic.support.errors import InputError, TimeLimitError

if TYPE_CHECKING:
    from cpmagic.result import Batch
    from cpmagic.search import Listing


@click.command()
@problem_argument
@problem_options
@click.option("--classes", is_flag=True, help="Only the least square of each class (Frénicle form).")
@click.option("--limit", type=int, metavar="N", help="Stop after this many squares.")
@click.option(
    "--format", type=click.Choice(["grid", "csv", "jsonl", "npy"]), help="Default: by extension, or grid."
)
@click.option("-o", "--output", metavar="FILE", help="Write to this file, whole or not at all.")
@search_options
def command(
    source: str,
    overrides: dict[str, Any],
    format: str | None,
    output: str | None,
    as_json: bool,
    **search: Any,
) -> int:
    """Stream every square, each one verified.

    PROBLEM is an order, a grid file, a CSPLib .dat, a TOML model, or - for standard input.
    With --json the squares are a list in the one object, unless -o takes them.
    """
    from cpmagic.formats.load import load
    from cpmagic.formats.squares import check_destination, format_for
    from cpmagic.search import Listing

    output = None if output == "-" else output
    if format == "npy" and not output:
        raise InputError("--format npy needs -o FILE")
    if format and as_json and not output:
        raise InputError("--json prints one object, so --format needs -o FILE beside it")
    if output:
        check_destination(output)
    listing = Listing(load(source, **overrides), **search)
    code = DONE
    try:
        if as_json and not output:
            _into_object(listing)
        else:
            _write(listing, format or format_for(output), output)
    except TimeLimitError:
        code = STOPPED
    except KeyboardInterrupt:
        code = INTERRUPTED
    if as_json:
        summary = {"complete": listing.complete, "listed": listing.listed, "strategy": listing.strategy}
        print(json_text(summary | {"seconds": round(listing.run.seconds, 4)})[0 if output else 1 :])
    _report(listing, code, output)
    return code


def _write(listing: "Listing", format: str, output: str | None) -> None:
    from cpmagic.formats.squares import write_squares
    from cpmagic.support.files import replacing

    problem = listing.problem
    with closing(listing.batches()) as batches, progress_bar() as show:

        def watched() -> Iterator["Batch"]:
            for batch in batches:
                yield batch
                if output or not sys.stdout.isatty():
                    show(
                        listing.parts_done / listing.parts if listing.parts else None, _progress_text(listing)
                    )

        if not output and format == "grid" and fits_terminal(problem):
            for batch in batches:
                for square in batch:
                    show_square(problem, square.reshape(problem.order, -1))
            return
        with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
            write_squares(watched(), problem, stream, format)


def _progress_text(listing: "Listing") -> str:
    seconds, done = listing.run.seconds, listing.parts_done
    left = (
        f" · {duration(seconds * (listing.parts - done) / done)} left"
        if done > 5 and not listing.limit
        else ""
    )
    return f"{listing.listed:,} squares · {listing.listed / seconds:,.0f}/s{left}"


def _into_object(listing: "Listing") -> None:
    """Opens the JSON object with its list of squares, which is closed however the search ends."""
    n, separator = listing.problem.order, ""
    print('{"squares": [', end="")
    try:
        with closing(listing.batches()) as batches:
            for batch in batches:
                print(separator + str(batch.reshape(-1, n, n).tolist())[1:-1], end="")
                separator = ", "
    finally:
        print("], ", end="")


def _report(listing: "Listing", code: int, output: str | None) -> None:
    nouns = ("classes", "class") if listing.classes else ("squares", "square")
    what = f"{listing.listed:,} {nouns[listing.listed == 1]}"
    how = f"({listing.strategy}, {duration(listing.run.seconds)})"
    sys.stdout.flush()
    if code == DONE:
        extent = f"{what} in all" if listing.complete else f"{what}, as limited"
        note(f"{extent}, verified{f' and written to {output}' if output else ''} {how}.")
    else:
        kept = (
            f" {output} was not written: to keep a partial list, use --limit or redirect the output."
            if output
            else ""
        )
        note(f"Stopped after {what}; there may be more {how}.{kept}")
