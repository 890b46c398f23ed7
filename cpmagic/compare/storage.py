"""Saving a race as JSON, CSV, Markdown or LaTeX, and reading the first two again."""

import csv
import io
import json
import math
import os
import platform
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from fractions import Fraction
from importlib import metadata
from pathlib import Path
from typing import Any, get_args

from cpmagic.compare.markup import latex, markdown
from cpmagic.compare.notes import warnings
from cpmagic.compare.records import STATUSES, Record
from cpmagic.compare.results import Race, Standing
from cpmagic.formats.text import naming, read_text
from cpmagic.support.cores import usable_cores
from cpmagic.support.errors import InputError, quoted, unknown
from cpmagic.support.files import PathLike, check_destination, replacing
from cpmagic.support.version import __version__

# A reader skips the fields that it does not know, so only a change of meaning needs a new format.
FORMAT = 1

RESUMABLE = (".json", ".csv")

_LIBRARIES = ("numpy", "numba", "ortools", "python-sat")
_SETTINGS = ("race_format", "task", "time_limit", "planned")
_TYPES: dict[str, Any] = {field.name: (get_args(field.type) or [field.type])[0] for field in fields(Record)}
_FORMULA = tuple("=+-@\t\r'")  # a spreadsheet would run a cell that starts so; an apostrophe stops it


def describe_machine() -> dict[str, Any]:
    import psutil

    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    versions = {"cpmagic": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return {
        "processor": processor,
        "cores": usable_cores(),
        "memory_mb": psutil.virtual_memory().total >> 20,
        "system": f"{platform.system()} {platform.machine()}",
        "versions": versions,
    }


def check_output(path: PathLike, *inputs: object) -> None:
    """Fails now, before the race, if it could not be saved under this name."""
    check_destination(path, *inputs)
    if Path(path).suffix.lower() not in _WRITERS:
        raise unknown("format of results", Path(path).suffix, _WRITERS)


def _settings(race: Race) -> dict[str, Any]:
    return dict(zip(_SETTINGS, (FORMAT, race.task, race.time_limit, race.planned), strict=True))


def _standing_as_json(row: Standing) -> dict[str, Any]:
    """JSON has no infinity, so the time of what did not finish is null."""
    return {key: None if value == math.inf else value for key, value in row._asdict().items()}


def _run_as_json(run: Record) -> dict[str, Any]:
    return {key: str(value) if isinstance(value, Fraction) else value for key, value in vars(run).items()}


def as_json(race: Race) -> dict[str, Any]:
    best = race.virtual_best
    return _settings(race) | {
        "resumed": race.resumed,
        "agree": race.agree,
        "disagreements": race.disagreements,
        "warnings": warnings(race),
        "machine": dict(race.machine),
        "standings": [_standing_as_json(row) for row in race.standings],
        "virtual_best": best and _standing_as_json(best),
        "comparisons": [test._asdict() for test in race.comparisons],
        "runs": [_run_as_json(run) for run in race.runs],
    }


def _as_csv(race: Race) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*_SETTINGS, *_TYPES, "machine"])
    for run in race.runs:
        row = [*_settings(race).values(), *vars(run).values(), json.dumps(race.machine)]
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell for cell in row
        )
    return text.getvalue()


_WRITERS: dict[str, Callable[[Race], str]] = {
    ".json": lambda race: json.dumps(as_json(race)) + "\n",
    ".csv": _as_csv,
    ".md": markdown,
    ".tex": latex,
}


def save(race: Race, path: PathLike) -> None:
    """Write a race as .json, .csv, .md or .tex, whole or not at all."""
    check_output(path)
    with replacing(path) as stream:
        stream.write(_WRITERS[Path(path).suffix.lower()](race).encode())


def is_saved_race(path: PathLike) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    with suppress(OSError), Path(path).open("rb") as stream:
        return _SETTINGS[0].encode() in stream.read(200)
    return False


def load(path: PathLike) -> Race:
    """A race that was saved as JSON or CSV. Its verdicts and standings are worked out afresh."""
    text = read_text(path)
    with naming(path):
        try:
            data = json.loads(text) if text.lstrip().startswith("{") else _from_csv(text)
            if int(data["race_format"]) != FORMAT:
                raise InputError(
                    f"these results have format {int(data['race_format'])}, but this version reads {FORMAT}"
                )
            runs = tuple(map(_record, data["runs"]))
            limit, machine = _typed(float, data["time_limit"]), _machine(data["machine"])
            if not limit:
                raise ValueError("the time limit is 0")
            return Race(str(data["task"]), limit, runs, int(data["planned"]), machine)
        except InputError:
            raise
        except (
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
            ArithmeticError,
            RecursionError,
            csv.Error,
        ) as error:
            raise InputError(
                f"not a saved race, or damaged ({type(error).__name__}: {quoted(error)})"
            ) from None


def _from_csv(text: str) -> dict[str, Any]:
    rows = [
        {key: cell.removeprefix("'") or None for key, cell in row.items()}
        for row in csv.DictReader(io.StringIO(text))
    ]
    return rows[0] | {"runs": rows, "machine": json.loads(rows[0]["machine"] or "{}")}


def _typed(kind: Any, value: object) -> Any:
    if kind is Fraction:
        numerator, _, denominator = str(value).partition("/")
        return Fraction(int(numerator), int(denominator)) if denominator else int(numerator)
    typed = kind(value)
    if kind is not str and not 0 <= typed < math.inf:
        raise ValueError(f"{value} is no time or count")
    return typed


def _machine(saved: dict[str, Any]) -> dict[str, Any]:
    """Raises unless what notes read of it has the right shape."""
    machine = dict(saved)
    if "versions" in machine:
        machine["versions"] = dict(machine["versions"])
    if "others" in machine:
        machine["others"] = [_machine(other) for other in machine["others"]]
    return machine


def _record(run: dict[str, Any]) -> Record:
    record = Record(
        **{key: _typed(kind, run[key]) for key, kind in _TYPES.items() if run.get(key) is not None}
    )
    if record.status not in STATUSES:
        raise unknown("status", record.status, STATUSES)
    return record
