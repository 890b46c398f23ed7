"""`cpmagic list`."""

import sys
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from cpmagic.cli import DONE, INTERRUPTED, STOPPED
from cpmagic.cli.common import as_options, json_text, note, progress_bar
from cpmagic.cli.options import problem_argument, problem_options, search_options
from cpmagic.cli.render import about_fields, fits_terminal, show_square
from cpmagic.support.errors import InputError, TimeLimitError
from cpmagic.support.files import Unfinished, check_destination, written_in_place
from cpmagic.support.progress import duration
from cpmagic.support.wording import plural

if TYPE_CHECKING:
    from pathlib import Path

    from cpmagic.search.listing import Listing


@click.command()
@problem_argument
@problem_options
@click.option("--classes", is_flag=True, help="Only the least square of each class (Frénicle form).")
@click.option("--limit", type=int, metavar="N", help="Stop after this many squares.")
@click.option("--sample", type=int, metavar="N", help="This many different squares, drawn uniformly.")
@click.option(
    "--format",
    metavar="FORMAT",
    help="grid, csv, tsv, json, jsonl, npy or xlsx. Default: by extension, or grid.",
)
@click.option("-o", "--output", metavar="FILE", help="Write to this file. A stopped list gets another name.")
@search_options
def command(
    source: str,
    overrides: dict[str, Any],
    format: str | None,
    output: str | None,
    as_json: bool,
    **search: Any,
) -> int:
    """Stream every square, or a uniform sample, each one verified.

    PROBLEM is an order, a grid file, a CSPLib .dat, a TOML model, or - for standard input.
    With --json the squares are a list in the one object, unless -o takes them.
    """
    from cpmagic.formats.load import load
    from cpmagic.formats.writing import list_format
    from cpmagic.search.listing import Listing

    output = None if output == "-" else output
    if format and as_json and not output:
        raise InputError("--json prints one object, so --format needs -o FILE beside it")
    if format in ("npy", "xlsx") and not output and sys.stdout.isatty():
        raise InputError(f"--format {format} is not for a terminal, so it needs -o FILE")
    if output:
        check_destination(output, source)
    problem = load(source, **overrides)
    code, kept = DONE, None
    with progress_bar(logged=True) as show:
        # Squares on the terminal show the progress themselves, and a bar would break into them.
        listing = Listing(problem, progress=show if output or not sys.stdout.isatty() else None, **search)
        format = list_format(output, format, listing.bounded)
        try:
            if output:
                code, kept = _into_file(listing, format, output)
            elif as_json:
                _into_object(listing)
            else:
                _onto_stdout(listing, format)
        except TimeLimitError:
            code = STOPPED
        except KeyboardInterrupt:
            code = INTERRUPTED
    if as_json:
        summary = json_text(_fields(listing, kept))
        print(summary if output else summary.removeprefix("{"))
    _report(listing, code, output, kept)
    return code


def _into_file(listing: "Listing", format: str, output: str) -> "tuple[int, Path | None]":
    """Returns the exit code, and where a stopped list was kept."""
    from cpmagic.formats.writing import write_squares
    from cpmagic.support.compression import writing
    from cpmagic.support.run import Stopped, in_background

    code = DONE
    try:
        with writing(output) as stream:
            # On a thread of its own, so that Ctrl-C cannot land in the middle of a square.
            written = in_background(
                lambda: write_squares(listing.scaled_batches(), listing.bounded, stream, format)
            )
            try:
                written.result()
            except TimeLimitError:
                code = STOPPED
            except KeyboardInterrupt:
                code = INTERRUPTED
                listing.stop()
                with suppress(TimeLimitError):
                    written.result()
            if code != DONE:
                raise Unfinished if listing.listed else Stopped
    except Unfinished as stop:
        return code, stop.kept
    except Stopped:
        return code, None
    return DONE, None


def _onto_stdout(listing: "Listing", format: str) -> None:
    from cpmagic.formats.writing import write_squares

    problem = listing.bounded
    if format == "grid" and fits_terminal(problem):
        with closing(listing.batches()) as batches:
            for batch in batches:
                for square in batch:
                    show_square(problem, square.reshape(problem.order, -1))
    else:
        with closing(listing.scaled_batches()) as batches:
            write_squares(batches, problem, sys.stdout.buffer, format)


def _into_object(listing: "Listing") -> None:
    """Opens the JSON object with its list of squares, which is closed however the search ends."""
    from cpmagic.formats.squares import list_text

    separator = b""
    sys.stdout.buffer.write(b'{"squares": [')
    try:
        with closing(listing.scaled_batches()) as batches:
            for batch in batches:
                for lines in list_text(batch, listing.bounded, "jsonl"):
                    sys.stdout.buffer.write(separator + lines.rstrip().replace(b"\n", b", "))
                    separator = b", "
    finally:
        sys.stdout.buffer.write(b"], ")


def _fields(listing: "Listing", kept: "Path | None") -> dict[str, Any]:
    fields = {"complete": listing.complete, "listed": listing.listed, **about_fields(listing.problem)}
    fields |= {
        "reason": listing.reason,
        "strategy": listing.strategy,
        "seconds": round(listing.run.seconds, 4),
    }
    if listing.sample is not None:
        fields["population"] = listing.population
    if kept:
        fields["kept"] = str(kept)
    return fields


def _report(listing: "Listing", code: int, output: str | None, kept: "Path | None") -> None:
    what = plural(listing.listed, "class" if listing.classes else "square")
    if code != DONE:
        outcome = f"Stopped after {what}; there may be more"
    elif listing.complete and not (listing.listed or listing.population):
        outcome = "There is no square"
    elif listing.population:
        outcome = f"{what} drawn uniformly from {listing.population:,}, verified"
    else:
        outcome = f"{what} in all, verified" if listing.complete else f"{what}, as limited, verified"
    if code == DONE and output:
        outcome += f" and written to {output}" if listing.listed else f", so {output} holds none"
    problem = str(listing.problem)
    sys.stdout.flush()
    note(
        f"{problem[0].upper()}{problem[1:]}. {outcome} ({listing.strategy}, {duration(listing.run.seconds)})."
    )
    if listing.reason:
        note(f"Why: {as_options(listing.reason)}.")
    if kept:
        note(f"The squares so far are kept in {kept}; {output} was not written.")
    elif code != DONE and output and not written_in_place(output):
        note(f"{output} was not written.")
