"""What a race's tables leave unsaid, in sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cpmagic.compare.records import Record
from cpmagic.compare.results import Race
from cpmagic.compare.significance import LEAST_SAMPLES, UNTESTED_GAP
from cpmagic.support.wording import listed, plural, seconds_text

_CLOCKS_APART = 1.3  # the ratio of wall and CPU time that is worth a warning
_WAITING = 0.02  # seconds that any run may spend on starting threads and waiting for them
_HARDWARE = ("processor", "system", "cores", "jobs", "memory_limit_mb")


def _clock_warnings(race: Race) -> Iterator[str]:
    waited, spread = [], []
    for label, runs in race.by_strategy.items():
        wall, cpu = sum(run.seconds for run in runs), sum(run.cpu_time for run in runs)
        slack = _WAITING * len(runs)
        times = f"{label} ({seconds_text(wall)} against {seconds_text(cpu)})"
        if wall > _CLOCKS_APART * cpu + slack:
            waited.append(times)
        elif cpu > _CLOCKS_APART * wall + slack:
            spread.append(times)
    if waited:
        yield (
            f"Wall time is well above CPU time for {listed(waited)}: the machine was busy, or the runs "
            "waited. Ranks go by CPU time, but the time limit is wall time."
        )
    if spread:
        yield f"Wall time is well below CPU time for {listed(spread)}: the runs used several cores."


def _facts(machine: Mapping[str, Any]) -> dict[str, Any]:
    return {key: machine[key] for key in _HARDWARE if key in machine} | dict(machine.get("versions", {}))


def _differences(race: Race) -> list[str]:
    """What was not the same for all the runs of a merged or resumed race."""
    values: dict[str, list[str]] = {}
    for machine in (race.machine, *race.machine.get("others", ())):
        for key, value in _facts(machine).items():
            values.setdefault(key, []).append(str(value))
    for run in race.runs:
        if run.solver_version:
            values.setdefault(f"the solver of {run.strategy}", []).append(run.solver_version)
    return [f"{key} was {listed(seen)}" for key, seen in values.items() if len(set(seen)) > 1]


def warnings(race: Race) -> list[str]:
    """Why the figures may not be fair."""
    found = list(_clock_warnings(race))
    if differences := _differences(race):
        found.append(f"The machines or versions differ between runs: {'; '.join(differences)}.")
    made = {frozenset((run.problem, run.seed) for run in runs) for runs in race.by_strategy.values()}
    if len(made) > 1:
        found.append("The strategies did not all make the same runs. A test uses only those that both made.")
    return found


def _endings(race: Race) -> Iterator[str]:
    """Why runs did not finish, and who answered for a strategy."""
    said: dict[tuple[str, str], dict[str, None]] = {}
    for run in race.runs:
        asked = run.spec or run.strategy
        if run.reason and not run.finished:
            said.setdefault((run.strategy, f"{run.status}: {run.reason}"), {})[run.problem] = None
        elif run.ran and run.ran.partition(":")[0] != asked.partition(":")[0]:
            said.setdefault((run.strategy, f"answered by {run.ran}"), {})[run.problem] = None
    for (label, text), problems in said.items():
        if len(race.by_problem) > 1:
            label += f" on {next(iter(problems)) if len(problems) == 1 else plural(len(problems), 'problem')}"
        yield f"{label}, {text.rstrip('.')}."


def _what_ran(label: str, runs: Sequence[Record]) -> Iterator[str]:
    """The strategy behind a label, with the values that its options took and its solver's version."""
    spec = runs[-1].spec or label
    values: dict[str, dict[str, None]] = {}
    for run in runs:
        if run.settings and (run.ran or "").partition(":")[0] == spec.partition(":")[0]:
            for key, _, value in (setting.partition("=") for setting in run.settings.split(",")):
                values.setdefault(key, {})[value] = None
    settings = [f"{key}={'|'.join(seen)}" for key, seen in values.items()]
    text = f"{spec.partition(':')[0]}:{','.join(settings)}" if settings else spec
    if versions := [run.solver_version for run in runs if run.solver_version]:
        text += f" ({listed(versions)})"
    if text not in (label, f"{label}()"):
        yield f"{label} ran as {text}."


def _method(race: Race) -> Iterator[str]:
    if race.task == "count" and any(row.rank and not row.solved for row in race.standings):
        yield "Strategies that finished no count are ranked by squares a second of CPU time."
    if repeated := [row.strategy for row in race.standings if row.repeats]:
        yield (
            f"The seed did not change the search of {listed(repeated)}. "
            "Those runs are repeats, and differ only by the noise of the machine."
        )
    if any(test.samples < LEAST_SAMPLES for test in race.comparisons):
        yield (
            f"A test needs {LEAST_SAMPLES} seeds or problems. "
            f"With fewer, a gap that is ever under {UNTESTED_GAP} times is called a tie."
        )
    for rank in dict.fromkeys(row.rank for row in race.standings if row.tied):
        tied = listed(row.strategy for row in race.standings if row.rank == rank)
        yield f"{tied} tie: their ranking is not significant."


def _agreement(race: Race) -> str:
    finished = [run for run in race.runs if run.finished]
    if not finished:
        return "No run finished, so there are no answers to compare."
    expected = any(run.expected_status for run in finished)
    who = plural(len(finished), "finished run") + (" and the expected result" if expected else "")
    run = max(finished, key=lambda run: run.classes is not None)
    if run.status == "complete":
        answer = plural(run.squares or 0, "square") + (
            f", {plural(run.classes, 'class')}" if run.classes else ""
        )
    elif run.status == "impossible":
        answer = "there is no square"
    else:
        answer = "a square exists" if run.objective is None else f"the optimum is {run.objective}"
    if len(finished) == 1 and not expected:
        return f"Only one run finished: {answer}."
    return f"{who} agree." if len(race.by_problem) > 1 else f"{who} agree: {answer}."


def notes(race: Race) -> list[str]:
    """The last of them give the verdict of the cross-check."""
    lines = [line for label, runs in race.by_strategy.items() for line in _what_ran(label, runs)]
    lines += [*_endings(race), *_method(race), *(f"Warning: {text}" for text in warnings(race))]
    if len(race.runs) < race.planned:
        lines.append(f"Incomplete: {len(race.runs)} of {race.planned} runs were made.")
    return lines + ([f"DISAGREEMENT on {text}." for text in race.disagreements] or [_agreement(race)])


def machine_text(race: Race) -> str:
    libraries = [f"{name} {number}" for name, number in race.machine.get("versions", {}).items()]
    hardware = [str(race.machine[key]) for key in ("processor", "system") if key in race.machine]
    return f"Measured on {', '.join(hardware)}, with {', '.join(libraries)}."
