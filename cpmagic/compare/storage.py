"""Saving a race as JSON, CSV, Markdown or LaTeX, and reading the first two again."""

import csv
import io
import json
import math
import platform
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import MISSING, fields
from fractions import Fraction
from importlib import metadata
from pathlib import Path
from typing import Any, get_args

from cpmagic.compare.markup import latex, markdown
from cpmagic.compare.notes import warnings
from cpmagic.compare.records import STATUSES, TASKS, Record
from cpmagic.compare.results import Race, Standing, check_race
from cpmagic.formats.text import naming, read_text
from cpmagic.support.cores import usable_cores
from cpmagic.support.errors import InputError, quoted, unknown
from cpmagic.support.files import PathLike, check_destination, check_path, replacing
from cpmagic.support.version import __version__

# A reader skips the fields that it does not know, so only a change of meaning needs a new format.
FORMAT = 1

RESUMABLE = (".json", ".csv")

_LIBRARIES = ("numpy", "numba", "ortools", "python-sat")
_SETTINGS = ("race_format", "task", "time_limit", "planned")
_TYPES: dict[str, Any] = {field.name: (get_args(field.type) or [field.type])[0] for field in fields(Record)}
_REQUIRED = [field.name for field in fields(Record) if field.default is MISSING]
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
    check_race(race)
    check_output(path)
    with replacing(path) as stream:
        stream.write(_WRITERS[Path(path).suffix.lower()](race).encode())


def load(path: PathLike) -> Race:
    """A race that was saved as JSON or CSV. Its verdicts and standings are worked out afresh."""
    check_path(path, "`path`")
    text = read_text(path)
    with naming(path):
        try:
            data = json.loads(text) if text.lstrip().startswith("{") else _from_csv(text)
            if (version := _field(data, "race_format", int)) != FORMAT:
                raise InputError(f"these results have format {version}, but this version reads {FORMAT}")
            if (task := _field(data, "task", str)) not in TASKS:
                raise unknown("task", task, TASKS)
            if not (time_limit := _field(data, "time_limit", float)):
                raise ValueError("time_limit is 0")
            runs = tuple(map(_record, data["runs"]))
            return Race(task, time_limit, runs, _field(data, "planned", int), _machine(data["machine"]))
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError, csv.Error) as error:
            raise InputError(f"not a saved race, or damaged: {quoted(error, 100)}") from None


def _from_csv(text: str) -> dict[str, Any]:
    """A spreadsheet may have saved it again, with another separator and empty rows."""
    opening = re.match(r'\s*"?race_format"? *([,;\t])', text, re.IGNORECASE)
    if not opening:
        raise ValueError("its first column is not race_format")
    table = csv.reader(io.StringIO(text), delimiter=opening[1], skipinitialspace=True)
    headings, *rows = (row for row in table if "".join(row).strip())
    if not rows or any(len(row) != len(headings) for row in rows):
        raise ValueError(f"it needs a row of {len(headings)} cells for each run")
    keys = [heading.strip().lower() for heading in headings]
    runs = [
        {key: cell.removeprefix("'") or None for key, cell in zip(keys, row, strict=True)} for row in rows
    ]
    return runs[0] | {"runs": runs, "machine": json.loads(runs[0].get("machine") or "{}")}


def _field(data: dict[str, Any], key: str, kind: Any) -> Any:
    value = data.get(key)
    if value is None:
        raise ValueError(f"{key} is missing")
    with suppress(ValueError, TypeError, ArithmeticError):
        if kind is str:
            return str(value)
        if kind is Fraction:
            numerator, _, denominator = str(value).partition("/")
            return Fraction(int(numerator), int(denominator)) if denominator else int(numerator)
        # pandas writes a column with gaps as 7040.0.
        number = int(str(value).removesuffix(".0")) if kind is int else float(value)
        if 0 <= number < math.inf:
            return number
    raise ValueError(f"{key} cannot be {value}")


def _machine(saved: dict[str, Any]) -> dict[str, Any]:
    """Raises unless what notes read of it has the right shape."""
    machine = dict(saved)
    if "versions" in machine:
        machine["versions"] = dict(machine["versions"])
    if "others" in machine:
        machine["others"] = [_machine(other) for other in machine["others"]]
    return machine


def _record(run: dict[str, Any]) -> Record:
    keys = (key for key in _TYPES if key in _REQUIRED or run.get(key) is not None)
    record = Record(**{key: _field(run, key, _TYPES[key]) for key in keys})
    if record.status not in STATUSES:
        raise unknown("status", record.status, STATUSES)
    return record
