"""Known counts. Those up to order 4 come from plain backtracking; the large ones from OEIS A006052,
A271103, A027567, A081262 and A081263, and Harry White's tables at budshaw.ca."""

import csv
import json
import shlex
from pathlib import Path

import pytest

with (Path(__file__).parent / "data" / "counts.tsv").open() as table:
    ROWS = {
        row["arguments"]: (int(row["squares"]), int(row["classes"]))
        for row in csv.DictReader(table, delimiter="\t")
    }

# Seconds each: test_series.py makes some of these, and the benchmark all of them.
LONG = {"5", "5 --kind semi-magic", "5 --numbers=1..5,7..26", "5 --given 3,3=1"}
CASES = [(arguments, "auto") for arguments in ROWS if arguments not in LONG]
CASES += [(arguments, name) for arguments in ROWS if arguments[0] < "5" for name in ("cpsat", "sat", "cells")]


@pytest.mark.parametrize(("arguments", "strategy"), CASES)
def test_known_counts(cli, arguments, strategy):
    done = cli("count", *shlex.split(arguments), "--strategy", strategy, "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["complete"]) == (0, True)
    assert (answer["squares"], answer["classes"]) == ROWS[arguments]
    assert answer["strategy"] != "auto"
    assert strategy in ("auto", answer["strategy"]) or (answer["strategy"], answer["squares"]) == (
        "arithmetic",
        0,
    )
