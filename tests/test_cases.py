"""The worked cases in data/cases/: each row is a command, with its exit code, JSON fields and words."""

import csv
import json
import shlex
from fractions import Fraction
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "data" / "cases"

# Each of these takes ten seconds or more, so scripts/benchmark.py runs them instead.
LONG = ("count 5 --where 'r1c1", "count 6 --kind concentric", "count 5 --numbers 0..10")


def rows():
    for table in sorted(CASES.glob("*.tsv")):
        with table.open(encoding="utf-8") as lines:
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                if not row["arguments"].startswith(LONG):
                    yield pytest.param(row, id=f"{table.stem}: {row['arguments'][:70]}")


def by_value(data):
    """The same data with every number as a Fraction, however it was spelled."""
    if isinstance(data, dict):
        return {key: by_value(value) for key, value in data.items()}
    if isinstance(data, list):
        return [by_value(value) for value in data]
    if isinstance(data, str) and data.lstrip("-")[:1].isdigit():
        return Fraction(data)
    return data


@pytest.mark.parametrize("row", list(rows()))
def test_case(row, cli, monkeypatch):
    monkeypatch.chdir(CASES)
    done = cli(*shlex.split(row["arguments"]), "--json")
    assert str(done.returncode) in row["exit"].split("|"), done.stderr
    assert (row["says"] or "") in done.stdout + done.stderr
    if done.returncode == 2:
        assert "cpmagic: " in done.stderr
    else:
        wanted, found = json.loads(row["json"]), json.loads(done.stdout)
        assert by_value({key: found[key] for key in wanted}) == by_value(wanted)
