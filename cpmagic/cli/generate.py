"""`cpmagic generate`."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cpmagic.cli import DONE, INTERRUPTED, STOPPED
from cpmagic.cli.common import json_option, note, print_json, progress_bar, seed_option, time_limit_option
from cpmagic.cli.options import problem_argument, problem_options
from cpmagic.support.errors import InputError, TimeLimitError
from cpmagic.support.wording import plural

if TYPE_CHECKING:
    from cpmagic.search.generation import Puzzle

_PICTURES = (".pdf", ".svg", ".png")
_NOT_RECORDED = ("output", "answers", "as_json", "time_limit")  # options that change no puzzle


@click.command()
@problem_argument
@problem_options
@click.option("--count", type=int, default=1, metavar="N", help="How many puzzles. Default: 1.")
@click.option("--level", metavar="easy|hard", help="One subtraction at a time (default), or no spare clue.")
@click.option("--clues", metavar="K", help="Clues in each puzzle. A range such as 8..12 grades the puzzles.")
@click.option("--impossible", is_flag=True, help="Puzzles that pass all arithmetic, yet have no square.")
@click.option("--answers", is_flag=True, help="Print the answers after the puzzles.")
@click.option(
    "-o", "--output", metavar="PATH", help="A sheet (.pdf, .svg, .png), or a folder for TOML models."
)
@click.option("--max-effort", type=int, metavar="NODES", help="Search for one puzzle. Default: a billion.")
@seed_option
@time_limit_option
@json_option
def command(
    source: str, overrides: dict[str, Any], output: str | None, answers: bool, as_json: bool, **options: Any
) -> int:
    """Make puzzles with exactly one answer, or with none.

    PROBLEM is an order, a grid file, a TOML model, or - for standard input. The puzzles keep its clues.
    A filled square is taken as their answer.
    """
    from cpmagic.formats.load import load_model
    from cpmagic.search.generation import generate

    model, output = load_model(source, **overrides), None if output == "-" else output
    if output:
        _check_output(output, source, options["count"], model.problem.order)
    made: list[Puzzle] = []
    code, refusal = DONE, None
    with progress_bar() as show:

        def keep(puzzle: "Puzzle") -> None:
            made.append(puzzle)
            show(len(made) / options["count"], f"{len(made):,} of {options['count']:,} puzzles")

        try:
            generate(model.problem, progress=keep, **{k: v for k, v in options.items() if v is not None})
        except TimeLimitError:
            code = STOPPED
        except KeyboardInterrupt:
            code = INTERRUPTED
        except InputError as error:  # the puzzles before it are sound, and may have taken long
            if not made:
                raise
            refusal = error
    files = _write(made, model.title, output) if output and made else []
    if as_json:
        complete = len(made) == options["count"]
        print_json(
            {"puzzles": list(map(_fields, made)), "complete": complete, "files": list(map(str, files))}
        )
    elif not output:
        _show(made, answers)
    if files:
        places = " and ".join(map(str, files)) if _is_sheet(str(output)) else output
        note(f"Wrote {plural(len(made), 'puzzle')} to {places}.")
    if refusal:
        raise refusal
    if code != DONE:
        note(f"Stopped after {len(made):,} of {plural(options['count'], 'puzzle')}.")
    return code


def _is_sheet(output: str) -> bool:
    return Path(output).suffix.lower() in _PICTURES


def _check_output(output: str, source: str, count: int, order: int) -> None:
    from cpmagic.formats.sheet import sheet_files
    from cpmagic.support.files import check_destination

    path = Path(output)
    if _is_sheet(output):
        for file in sheet_files(output, count, order):
            check_destination(file, source)
    elif not path.is_dir():
        if path.exists() or (path.suffix[1:].isalpha() and not output.endswith("/")):
            raise InputError(
                f"cannot write {output}: name a folder, or a sheet that ends in {', '.join(_PICTURES)}"
            )
        check_destination(path)


def _write(puzzles: Sequence["Puzzle"], title: str, output: str) -> list[Path]:
    from cpmagic.formats.folder import add_models
    from cpmagic.formats.model import Expected, Model, model_text
    from cpmagic.formats.sheet import write_sheet

    if _is_sheet(output):
        return write_sheet(
            [each.problem for each in puzzles], [each.square for each in puzzles], title, output
        )
    squares = 0 if puzzles[0].square is None else 1
    expected = Expected("found" if squares else "impossible", squares, source=_command_line())
    models = (Model(puzzle.problem, _heading(k, puzzle), expected) for k, puzzle in enumerate(puzzles, 1))
    return add_models(output, "puzzle" if squares else "impossible", map(model_text, models))


def _command_line() -> str:
    """The command that makes these puzzles again."""
    context = click.get_current_context()
    words = ["cpmagic", "generate", context.params["source"]]
    for option in context.command.params:
        value = context.params.get(str(option.name))
        if not isinstance(option, click.Option) or option.name in _NOT_RECORDED or value is None:
            continue
        if option.is_flag:
            words += option.opts[:1] if value else option.secondary_opts[:1]
        else:
            for each in value if option.multiple else [value]:
                words += [option.opts[0], str(each)]
    for path in context.meta.get("plugins", ()):
        words += ["--plugin", path]
    return shlex.join(words)


def _heading(number: int, puzzle: "Puzzle") -> str:
    answers = "no square" if puzzle.square is None else "one answer"
    return f"Puzzle {number}: {puzzle.problem}; {answers}, effort {puzzle.effort:,}"


def _fields(puzzle: "Puzzle") -> dict[str, Any]:
    from cpmagic.formats.squares import square_json

    return {
        "givens": puzzle.problem.to_dict()["givens"],
        "square": None if puzzle.square is None else json.loads(square_json(puzzle.square, puzzle.problem)),
        "effort": puzzle.effort,
    }


def _show(puzzles: Sequence["Puzzle"], answers: bool) -> None:
    """Headings are notes, so that standard output holds only grids, which `solve` reads."""
    from cpmagic.formats.sheet import clue_texts
    from cpmagic.formats.squares import cell_texts

    grids = [(_heading(k, puzzle), clue_texts(puzzle.problem, ".")) for k, puzzle in enumerate(puzzles, 1)]
    for k, puzzle in enumerate(puzzles, 1):
        if answers and puzzle.square is not None:
            grids.append((f"Answer {k}", cell_texts(puzzle.square, puzzle.problem)))
    for index, (heading, rows) in enumerate(grids):
        if index:
            print(flush=True)
        note(heading)
        width = max(len(text) for row in rows for text in row)
        print("\n".join(" ".join(text.rjust(width) for text in row) for row in rows), flush=True)
