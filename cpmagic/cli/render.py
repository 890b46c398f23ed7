"""Showing squares and the answers of `solve`."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cpmagic.cli import DONE, NO, STOPPED
from cpmagic.cli.common import as_options, console, json_text, note
from cpmagic.support.progress import duration
from cpmagic.support.wording import listed

if TYPE_CHECKING:
    from cpmagic.numbers import Number
    from cpmagic.problem import Problem
    from cpmagic.result import Solution, Square

_CODES = {"found": DONE, "impossible": NO, "stopped": STOPPED}
_UNIQUE = {
    True: "It is unique: there is no other square.",
    False: "It is not unique: there is another square.",
    None: "Stopped before deciding whether it is unique.",
}
_MOST_CLUES_SHOWN = 30


def fits_terminal(problem: "Problem", digits: int = 1) -> bool:
    """Whether there is a terminal, with room for a table of the problem's numbers or of numbers this long."""
    if not problem.endless:
        digits = max(digits, len(str(problem.numbers.low)), len(str(problem.numbers.high)))
    return sys.stdout.isatty() and problem.order * (digits + 3) + 1 <= console().width


def show_square(problem: "Problem", square: "Square") -> None:
    """A table with the clues marked if the terminal has room, else a plain grid."""
    from cpmagic.formats.squares import cell_texts, square_text

    texts = cell_texts(square, problem) if fits_terminal(problem) else []
    if not texts or not fits_terminal(problem, max(len(text) for row in texts for text in row)):
        sys.stdout.flush()
        sys.stdout.buffer.write(square_text(square, problem))
        sys.stdout.buffer.flush()
        return
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(justify="right") for _ in square)
    table = Table(*columns, box=box.SQUARE, show_header=False, show_lines=True)
    for row, numbers in enumerate(texts):
        styles = (
            "bold underline cyan" if (row, column) in problem.givens else "" for column in range(len(square))
        )
        table.add_row(
            *(Text.assemble((number, style)) for number, style in zip(numbers, styles, strict=True))
        )
    console().print(table)


def show_facts(facts: Mapping[str, str]) -> None:
    """Labelled lines about a count: a table on a terminal."""
    if not sys.stdout.isatty():
        width = max(map(len, facts)) + 2
        print(*(f"{label:<{width}}{text}" for label, text in facts.items()), sep="\n")
        return
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.ROUNDED, show_header=False)
    for label, text in facts.items():
        table.add_row(label, Text(text, "bold" if label in ("squares", "classes") else ""))
    console().print(table)


def about_fields(problem: "Problem", square: "Square | None" = None) -> dict[str, Any]:
    """The order, numbers and sum that an answer is about, for JSON."""
    from cpmagic.result import Solution

    about = Solution("stopped" if square is None else "found", square, problem=problem)
    return {"order": about.order, "numbers": about.numbers, "sum": _plain(problem, about.sum)}


def _plain(problem: "Problem", number: "Number | None") -> int | str | None:
    return None if number is None else problem.plain(number)


def _print_json(problem: "Problem", solution: "Solution", extra: Mapping[str, Any]) -> None:
    from cpmagic.formats.squares import square_json

    def clue(row: int, column: int, value: "Number") -> list[int | str]:
        return [row + 1, column + 1, problem.plain(value)]

    rest = about_fields(problem, solution.square) | {
        "unknowns": {letter: problem.plain(value) for letter, value in solution.unknowns.items()},
        "given_up": solution.given_up,
        "unique": solution.unique,
        "objective": _plain(problem, solution.objective),
        "bound": _plain(problem, solution.bound),
        "optimal": solution.optimal,
        "conflict": [clue(*each) for each in solution.conflict],
        "conflicting_conditions": solution.conflicting_conditions,
        "mend": solution.mend and clue(*solution.mend),
        "reason": solution.reason and as_options(solution.reason),
        "remedies": _remedies(solution),
        "steps": solution.steps,
        "strategy": solution.strategy,
        "method": solution.method or None,
        "seconds": round(solution.seconds, 4),
    }
    # The square is spelled from its array, since a large one must not become Python objects.
    square = "null" if solution.square is None else square_json(solution.square, problem).decode().strip()
    print(f'{{"status": "{solution.status}", "square": {square}, {json_text(rest | dict(extra))[1:]}')


def _remedies(solution: "Solution") -> list[str]:
    return [as_options(f"`{argument}`") for argument in solution.remedies]


def show_verdict(problem: "Problem") -> None:
    """That there is no square. It can be said before the reason is known."""
    with suppress(BrokenPipeError):
        print(f"No square: {problem}.", flush=True)


def standing(problem: "Problem", solution: "Solution") -> str:
    """A square's objective, and how far from the best it can be."""
    assert solution.objective is not None
    value = f"Objective {problem.spell(solution.objective)}"
    if solution.optimal:
        return f"{value}, which is proved optimal."
    return f"{value}." if solution.bound is None else f"{value}, bound {problem.spell(solution.bound)}."


def show_solution(
    problem: "Problem",
    solution: "Solution",
    as_json: bool,
    written_to: str | None = None,
    asked_unique: bool = False,
    verdict_shown: bool = False,
    extra: Mapping[str, Any] | None = None,
) -> int:
    """Print an answer and return its exit code. A square that went to a file is not printed as a grid."""
    solution = replace(solution, problem=problem)
    method = f" by {solution.method}" if solution.method else ""
    how = f"{solution.strategy}{method}, {duration(solution.seconds)}"
    with suppress(BrokenPipeError):  # the verdict stands, whoever reads it
        if as_json:
            _print_json(problem, solution, ({"output": written_to} if written_to else {}) | dict(extra or {}))
        elif solution.square is not None:
            _print_found(problem, solution, how, written_to)
            if asked_unique:
                note(_UNIQUE[solution.unique])
        elif solution.status == "impossible":
            if not verdict_shown:
                show_verdict(problem)
            _print_why(problem, solution)
            note(f"({how})")
        else:
            _print_steps(solution)
            reason = as_options(solution.reason or "")
            note(f"Stopped with no square and no proof that there is none: {reason} ({how}).")
            note(f"The problem: {problem}.")
    undecided = solution.optimal is False or (asked_unique and solution.unique is None)
    return STOPPED if solution.status == "found" and undecided else _CODES[solution.status]


def _print_steps(solution: "Solution") -> None:
    if solution.steps:
        print(*solution.steps, "", sep="\n", flush=True)


def _print_found(problem: "Problem", solution: "Solution", how: str, written_to: str | None) -> None:
    assert solution.square is not None
    _print_steps(solution)
    if not written_to:
        show_square(problem, solution.square)
    if letters := solution.unknowns:
        note(", ".join(f"{letter} = {problem.spell(value)}" for letter, value in letters.items()))
    about, where = problem.describe(solution.sum), f" and written to {written_to}" if written_to else ""
    note(f"{about[0].upper()}{about[1:]}. Verified{where} ({how}).")
    if solution.given_up:
        note(f"It had to give up {listed(solution.given_up)} numbers.")
    if solution.objective is not None:
        note(standing(problem, solution))
    if solution.optimal is False:
        note(f"Stopped before proving that this square is the best: {solution.reason}.")


def _print_why(problem: "Problem", solution: "Solution") -> None:
    _print_steps(solution)
    print(f"Why: {as_options(solution.reason or 'the search was complete')}.")
    for row, column, value in solution.conflict[:_MOST_CLUES_SHOWN]:
        print(f"  row {row + 1}, column {column + 1} = {problem.spell(value)}")
    if len(solution.conflict) > _MOST_CLUES_SHOWN:
        print(f"  and {len(solution.conflict) - _MOST_CLUES_SHOWN:,} more, which --json lists")
    for condition in solution.conflicting_conditions:
        print(f"  {condition}")
    if solution.remedies:
        option, _, mark = solution.remedies[0].partition("=")
        cause = f"Each {mark} was read as a number" if option == "blank" else "The numbers rule it out"
        print(f"{cause}: {listed(_remedies(solution), 'or')} would give a square.")
    sys.stdout.flush()
