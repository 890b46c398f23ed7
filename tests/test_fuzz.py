"""A short, seeded run of the fuzzer over every parser."""

import itertools
import runpy
from pathlib import Path

import pytest

FUZZ = runpy.run_path(str(Path(__file__).parent.parent / "scripts" / "fuzz.py"))


@pytest.mark.filterwarnings("ignore")
def test_parsers_answer_or_refuse_in_one_line(tmp_path):
    for name, target in FUZZ["targets"](tmp_path).items():
        trials = itertools.islice(FUZZ["trials"](target, 1), 100)
        assert [(name, *trial) for trial in trials if trial[1] not in (None, "too slow")] == []
