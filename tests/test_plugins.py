"""The plug-in here is the one in docs/plugins.md."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pysat.formula import CNF
from pysat.solvers import Solver

import cpmagic
from cpmagic import InputError, Problem, UnsupportedError, plugins
from cpmagic.engines import STRATEGIES
from cpmagic.formulas.encodings import ENCODINGS
from cpmagic.kinds import KINDS
from cpmagic.search import processes
from cpmagic.support import registry
from cpmagic.support.worker import Worker

PAGE = (Path(__file__).parent.parent / "docs" / "plugins.md").read_text()
SOURCE = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture(autouse=True)
def nothing_stays_registered(monkeypatch):
    monkeypatch.setattr(registry, "_files", {})
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    for table in (KINDS, ENCODINGS, STRATEGIES):
        for name in table.added():
            del table[name]


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    return tmp_path / "mine.py"


@pytest.mark.parametrize("command", ["solve", "list", "export"])
def test_no_output_replaces_the_plugin(cli, plugin, command):
    done = cli(command, 3, "--plugin", plugin, "-o", plugin)
    assert (done.returncode, plugin.read_text()) == (2, SOURCE) and "also uses that file" in done.stderr


def test_a_generated_model_records_the_plugin_in_its_command(cli, plugin, tmp_path):
    assert cli("--plugin", plugin, "generate", 4, "--kind", "stepped", "-o", tmp_path).returncode == 0
    assert f"--plugin {plugin}" in (tmp_path / "puzzle-01.toml").read_text()


def test_every_strategy_counts_the_kind_or_refuses_it(plugin):
    plugins.load_plugin(plugin)
    clues = {(1, 1): 6, (2, 2): 11}
    plain = cpmagic.squares(Problem(4, givens=clues), "cpsat")
    wanted = {square.tobytes() for square in plain if square[0, 0] < square[0, 1]}
    agreed = set()
    for strategy in ("auto", "cpsat", "cells", "series", "lines", "sat", "sat:encoding=running"):
        try:
            found = cpmagic.squares(Problem(4, ["stepped"], clues), strategy, workers=1)
        except UnsupportedError:
            continue
        assert {square.tobytes() for square in found} == wanted
        agreed.add(strategy)
    assert wanted and agreed >= {"auto", "cpsat", "cells", "sat:encoding=running"}
    for order in (5, 8):
        assert "stepped" in cpmagic.check(cpmagic.solve(Problem(order, ["stepped"]), workers=1).square).kinds


@pytest.mark.parametrize("strategy", ["backtrack", "sat:encoding=running,solver=cadical195"])
def test_counted_in_two_worker_processes(cli, plugin, monkeypatch, strategy):
    started = []
    monkeypatch.setattr(processes, "Worker", lambda serve: started.append(serve) or Worker(serve))
    monkeypatch.setattr(processes, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr("cpmagic.engines.enumeration.PART_SECONDS", 1e-5)
    problem = (3, "--numbers", "1..12", "--kind", "stepped", "--json")
    answer = json.loads(
        cli("--plugin", plugin, "count", *problem, "--strategy", strategy, "--workers", 2).stdout
    )
    assert answer["squares"] == cpmagic.count(Problem(3, numbers="1..12")).squares // 2 > 0
    assert len(started) == 2


def test_raced(cli, plugin, tmp_path):
    entries = [f"--strategy={name}" for name in ("backtrack", "sat:encoding=running", "cpsat")]
    results = tmp_path / "race.json"
    done = cli(
        "compare", 3, "--kind", "stepped", "--task", "count", *entries, "--plugin", plugin, "-o", results
    )
    assert done.returncode == 0, done.stderr
    records = cpmagic.compare.load(results).runs
    assert {(record.status, record.squares) for record in records} == {("complete", 4)} and len(records) >= 3


def test_an_exported_formula_decodes_but_loads_no_code(cli, spawn, plugin, tmp_path):
    formula, answer = tmp_path / "stepped.cnf", tmp_path / "answer"
    done = cli("export", 3, "--kind", "stepped", "--encoding", "running", "--plugin", plugin, "-o", formula)
    assert done.returncode == 0, done.stderr
    with Solver(bootstrap_with=CNF(from_file=str(formula))) as solver:
        assert solver.solve()
        answer.write_text(f"s SATISFIABLE\nv {' '.join(map(str, solver.get_model()))} 0\n")
    decoded = spawn("decode", formula, answer, "--plugin", plugin, "--json").communicate()[0]
    assert "stepped" in cpmagic.check(json.loads(decoded)["square"]).kinds
    without = spawn("decode", formula, answer)
    assert "unknown kind" in without.communicate()[1] and without.returncode == 2


def test_what_a_script_registers_reaches_an_executor(tmp_path):
    script = f"""{SOURCE}
import cpmagic
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from cpmagic.kinds import KINDS, Kind
KINDS["assigned"] = Kind("by the table itself", KINDS["stepped"].adds)
with ProcessPoolExecutor(1, get_context("spawn")) as executor:
    print(cpmagic.count(cpmagic.Problem(3, ["assigned"]), "backtrack", executor=executor).squares)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("4\n", "")


def test_an_installed_entry_point_and_a_broken_one(spawn, plugin, tmp_path):
    (package := tmp_path / "mine-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[cpmagic.plugins]\nbroken = not_there\nmine = mine\n")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    counting = spawn("count", 3, "--kind", "stepped", "--strategy", "backtrack", "--json", env=env)
    output, notes = counting.communicate()
    assert json.loads(output)["squares"] == 4 and '"broken" failed to load' in notes


def test_a_checkpoint_is_not_resumed_after_its_kind_has_changed(tmp_path):
    def count_with_first_cell(number):
        plugins.register_kind("first", lambda grid, _: [plugins.Rules("first", [0], share=0, total=number)])
        return cpmagic.count(Problem(3, ["first"]), "cpsat", checkpoint=tmp_path / "kept")

    assert count_with_first_cell(8).squares == 2
    assert count_with_first_cell(8).resumed
    with pytest.raises(InputError, match="another job"):
        count_with_first_cell(6)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\n1 / 0", "failed at line 3: ZeroDivisionError"),
        ("def", "SyntaxError"),
        ("register_kind('bimagic', print)", "built in"),
        ("register_kind('My Kind', print)", "small letters"),
        ("register_strategy('x', print)", "subclass of Engine"),
        ("register_strategy('x', Engine)", "must define solve or enumeration"),
        ("register_kind('x', lambda *_: [Rules('r', [9])])", "entries of the grid"),
        ("register_kind('x', lambda *_: [Rules('r', [0], share=1 / 3)])", "Fractions"),
        ("register_kind('x', lambda *_: [Rules('r', [0], relation='<')])", "relation"),
    ],
)
def test_a_faulty_plug_in_is_bad_input(cli, tmp_path, source, cause):
    (tmp_path / "faulty.py").write_text(f"from cpmagic.plugins import *\n{source}")
    done = cli("count", 3, "--kind", "x", "--plugin", tmp_path / "faulty.py")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr
