"""`cpmagic check`."""

import itertools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from cpmagic.cli import DONE, NO
from cpmagic.cli.common import json_option, json_text, print_json
from cpmagic.cli.options import problem_options

if TYPE_CHECKING:
    from cpmagic.problem import Problem
    from cpmagic.result import Check
    from cpmagic.search.checking import Checked

_MOST_FAULTS = 50  # shown for a single square
_MOST_EXPLAINED = 20  # squares of several, each with its first fault
_MOST_NAMED = 1000


@click.command()
@click.argument("file")
@problem_options
@click.option("--problem", "source", metavar="PROBLEM", help="Check against this puzzle or model.")
@json_option
def command(file: str, source: str | None, overrides: dict[str, Any], as_json: bool) -> int:
    """Verify filled squares, and name every kind that they are.

    FILE holds one grid or many, such as `list` writes, or is - for standard input.
    Each is judged over its own numbers unless --numbers is given.
    """
    from cpmagic.formats.load import load
    from cpmagic.search.checking import MOST_EXPLAINED, checked_batches

    problem = load(source, **overrides) if source else None
    settings = {"blank": overrides.get("blank")} if source else overrides
    batches = checked_batches(file, problem, settings, MOST_EXPLAINED if as_json else _MOST_EXPLAINED)
    start = list(itertools.islice(batches, 2))
    if len(start) > 1 or len(start[0].results) > 1:
        report = _print_all_fields if as_json else _print_summary
        return DONE if report(itertools.chain(start, batches)) else NO
    (result,) = start[0].results
    if as_json:
        print_json(_fields(start[0].problem, result) | {"checked": 1})
    else:
        print(*_report(start[0]), sep="\n")
    return DONE if result.magic else NO


def _fields(problem: "Problem", result: "Check") -> dict[str, Any]:
    def plain(number: Any) -> Any:
        return number if number is None or isinstance(number, float) else problem.plain(number)

    broken = [
        {"line": rule.line, "sum": plain(rule.sum), "expected": plain(rule.expected)}
        for rule in result.broken
    ]
    return vars(result) | {"order": problem.order, "sum": plain(result.sum), "broken": broken}


def _faults(problem: "Problem", result: "Check") -> Iterator[str]:
    verb = "comes" if problem.multiplicative else "adds"
    for rule in result.broken:
        expected = rule.expected if isinstance(rule.expected, float) else problem.spell(rule.expected)
        yield f"{rule.line} {verb} to {problem.spell(rule.sum)}, not {expected}"
    yield from result.faults


def _report(checked: "Checked") -> Iterator[str]:
    from cpmagic.numbers import Numbers

    square, problem, (result,) = checked
    name = " and ".join(problem.kinds) or "magic"
    facts = f"order {problem.order}"
    if result.sum is not None:
        facts += f", line {'product' if problem.multiplicative else 'sum'} {problem.spell(result.sum)}"
    if result.magic:
        yield f"{name.capitalize()}: {facts}."
    else:
        yield f"Not a solution: {facts}." if not result.broken else f"Not {name}: {facts}."
        faults = list(_faults(problem, result))
        yield from (f"  {fault}" for fault in faults[:_MOST_FAULTS])
        if len(faults) > _MOST_FAULTS:
            yield "  and more, which --json lists"
    if result.kinds:
        yield f"Kinds: {', '.join(result.kinds)}."
    if result.magic and "normal" not in result.kinds:
        own = Numbers.of(square.ravel())
        repeats = "" if own.size == own.different else ", with repeats"
        yield f"Numbers: {own.brief(problem.notation)}{repeats}."


def _print_summary(batches: Iterable["Checked"]) -> bool:
    """Names the squares that fail as they are found, and then the totals. Returns whether all pass."""
    checked, failed, named = 0, 0, []
    kinds: Counter[tuple[str, ...]] = Counter()
    orders: set[int] = set()
    for _, problem, results in batches:
        kinds.update(result.kinds for result in results)
        orders.add(problem.order)
        for number, result in [pair for pair in enumerate(results, checked + 1) if not pair[1].magic]:
            failed += 1
            if failed <= _MOST_EXPLAINED:
                first, *others = _faults(problem, result)
                print(f"Square {number}: {first}" + (f" (and {len(others)} more)." if others else "."))
            elif failed <= _MOST_NAMED:
                named.append(str(number))
        checked += len(results)
    if named:
        more = ", and more, which --json lists" if failed > _MOST_NAMED else ""
        print(f"These fail too: {', '.join(named)}{more}.")
    what = f"{checked:,} squares of order {', '.join(map(str, sorted(orders)))}"
    name = " and ".join(problem.kinds) or "magic"
    print(f"Failed: {failed:,} of {what}." if failed else f"All {what} are {name}.")
    each = Counter[str]()
    for names, count in kinds.items():
        each.update(dict.fromkeys(names, count))
    if each:
        print(f"Kinds: {', '.join(f'{count:,} {kind}' for kind, count in each.items())}.")
    return not failed


def _print_all_fields(batches: Iterable["Checked"]) -> bool:
    """One JSON object, printed only once the whole file has been read. Returns whether all pass."""
    texts: list[str] = []
    failed: list[int] = []
    for _, problem, results in batches:
        # Equal results are one object, so that each is spelled and held only once.
        different = {id(result): result for result in results}
        spelled = {key: ", " + json_text(_fields(problem, result)) for key, result in different.items()}
        failed += [number for number, result in enumerate(results, len(texts) + 1) if not result.magic]
        texts += [spelled[id(result)] for result in results]
    summary = json_text({"magic": not failed, "checked": len(texts), "failed": failed})
    texts[0] = f'{summary[:-1]}, "results": [{texts[0].removeprefix(", ")}'
    for start in range(0, len(texts), 10_000):
        sys.stdout.write("".join(texts[start : start + 10_000]))
    print("]}")
    return not failed
