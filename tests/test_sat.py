"""The `sat` strategy on every solver, stopping it, and its proofs."""

import ctypes
import json
import logging
import os
import shutil
import sys
import tempfile
import threading
from contextlib import suppress

import dratify
import oracle
import psutil
import pytest
from hypothesis import given, settings

import cpmagic
from cpmagic import InputError, Problem, UnsupportedError, WrongAnswerError
from cpmagic.engines import make_engine
from cpmagic.engines.sat import driver
from cpmagic.engines.sat.inside import Inside
from cpmagic.engines.sat.solvers import SOLVERS
from cpmagic.search.proof import solve_with_proof
from cpmagic.support.run import Run, in_background

PANDIAGONAL_3 = Problem(3, ["pandiagonal"])
OUT_OF_REACH = Problem(6, ["bimagic"])


def count(problem, strategy):
    return cpmagic.count(problem, strategy, workers=1, checkpoint=False)


@pytest.fixture
def program(tmp_path):
    """Makes a Python script that stands in for an outside solver; returns its strategy."""

    def make(body):
        path = tmp_path / "my solver"
        path.write_text(f"#!{sys.executable}\nimport subprocess, sys, time\n{body}\n")
        path.chmod(0o755)
        return f"sat:binary={path}"

    return make


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver(solver):
    strategy = f"sat:solver={solver}"
    if SOLVERS[solver].incremental:
        assert count(Problem(4, givens={(3, 1): 15, (3, 2): 14}), strategy).squares == 32
    else:
        assert count(Problem(3, ["semi-magic"], {(0, 0): 1}), strategy).squares == 8
    assert cpmagic.solve(Problem(4, sum=64), strategy, explain=False).status == "impossible"
    assert cpmagic.solve(Problem(4), strategy).status == "found"
    assert count(Problem(1), strategy).squares == 1


@pytest.mark.parametrize("name", ["cadical", "minisat", "cryptominisat5"])
def test_outside_solvers(name):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    strategy = f"sat:binary={name},symmetry=none"
    assert count(Problem(3), strategy).squares == 8
    assert cpmagic.solve(PANDIAGONAL_3, strategy, explain=False).status == "impossible"
    assert cpmagic.solve(Problem(4), strategy).stats["decisions"] > 0


@pytest.mark.parametrize("options", ["symmetry=none,order=solver", "symmetry=dihedral,solver=glucose4"])
@settings(max_examples=25)
@given(oracle.problems())
def test_options_list_the_same_squares(options, problem):
    found = [
        tuple(square.ravel().tolist()) for square in cpmagic.squares(problem, f"sat:{options}", workers=1)
    ]
    assert sorted(found) == sorted(oracle.all_squares(problem))


def test_statistics_and_seeds():
    answers = [cpmagic.solve(Problem(4), "sat", seed=seed) for seed in (1, 1, 2)]
    first, again, other = (answer.square.tolist() for answer in answers)
    assert first == again != other
    assert {"variables", "clauses", "conflicts", "decisions", "build_seconds"} <= answers[0].stats.keys()


@pytest.mark.parametrize("solver", ["cadical195", "ergo", "glucose4", "kissat404"])
@pytest.mark.parametrize("task", ["solve", "count"])
def test_a_stop_ends_the_search_and_its_processes(solver, task):
    engine, run = make_engine(f"sat:solver={solver}"), Run(workers=1)
    before = psutil.Process().children(recursive=True)
    if task == "solve":
        work = in_background(lambda: engine.solve(OUT_OF_REACH, run).status != "stopped")
    else:
        parts = engine.enumeration(Problem(5))
        work = in_background(lambda: all(parts.search(part, run, len) for part in range(parts.parts)))
    threading.Timer(0.4, run.stop).start()
    assert work.result() is False
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def test_a_stop_reaches_what_a_script_started(program, tmp_path):
    note = tmp_path / "pid"
    body = f"child = subprocess.Popen(['sleep', '600']); open({str(note)!r}, 'w').write(str(child.pid)); child.wait()"
    run, engine = Run(), make_engine(program(body))
    work = in_background(lambda: engine.solve(Problem(3), run))
    while not (note.exists() and note.read_text()):
        assert not work.done()
        threading.Event().wait(0.01)
    grandchild = psutil.Process(int(note.read_text()))
    run.stop()
    assert work.result().status == "stopped"
    with pytest.raises(psutil.NoSuchProcess):
        while grandchild.status() != psutil.STATUS_ZOMBIE:
            threading.Event().wait(0.01)
        raise psutil.NoSuchProcess(grandchild.pid)


def test_a_large_formula_goes_to_a_process(monkeypatch):
    monkeypatch.setattr(driver, "_MOST_CLAUSES_INSIDE", 0)
    assert cpmagic.solve(Problem(4), "sat:solver=cadical195").stats["decisions"] > 0


def test_programs_that_are_no_solvers(program):
    with pytest.raises(InputError, match="not a program"):
        cpmagic.solve(Problem(3), "sat:binary=/no/such/solver")
    with pytest.raises(InputError, match='exit code 1, without an answer; it last printed "out of memory"'):
        count(Problem(3), program("sys.exit('out of memory')"))
    with pytest.raises(WrongAnswerError, match="no model of the formula"):
        count(Problem(3), program("print('s SATISFIABLE\\nv 1 2 3 0')"))


def assert_proved(proof):
    formula = dratify.parse_dimacs(proof.with_suffix(".cnf").read_text())
    assert dratify.check_proof(formula, proof.read_text()).ok


@pytest.mark.parametrize("solver", [name for name, solver in SOLVERS.items() if solver.proofs])
@pytest.mark.parametrize(
    "problem",
    [PANDIAGONAL_3, Problem(2), Problem(4, sum=64), Problem(3, givens={(0, 0): 2, (1, 2): 2})],
    ids=str,
)
def test_proofs_verify(tmp_path, solver, problem):
    assert solve_with_proof(problem, tmp_path / "p.drat", f"sat:solver={solver}").status == "impossible"
    assert_proved(tmp_path / "p.drat")


def test_a_proof_by_parity(tmp_path):
    assert solve_with_proof(Problem(6, ["pandiagonal"]), tmp_path / "p.drat").status == "impossible"
    assert_proved(tmp_path / "p.drat")


@settings(max_examples=40)
@given(oracle.problems())
def test_a_proof_is_written_exactly_when_there_is_no_square(tmp_path_factory, problem):
    folder = tmp_path_factory.mktemp("proof")
    answer = solve_with_proof(problem, folder / "p.drat")
    if oracle.all_squares(problem):
        assert answer.status == "found" and not list(folder.iterdir())
    else:
        assert answer.status == "impossible"
        assert_proved(folder / "p.drat")


def test_proof_from_the_command_line(cli, tmp_path):
    done = cli("solve", 3, "--kind", "pandiagonal", "--proof", tmp_path / "p.drat", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "impossible")
    assert str(tmp_path / "p.cnf") in done.stderr
    assert_proved(tmp_path / "p.drat")


def test_no_proof_is_written_at_the_time_limit(tmp_path):
    assert solve_with_proof(OUT_OF_REACH, tmp_path / "p.drat", time_limit=0.2).status == "stopped"
    assert not list(tmp_path.glob("p.*"))


@pytest.mark.parametrize("strategy", ["cpsat", "sat:solver=maplesat", "sat:binary=true"])
def test_proofs_come_from_trusted_solvers_only(tmp_path, strategy):
    with pytest.raises(UnsupportedError):
        solve_with_proof(PANDIAGONAL_3, tmp_path / "p.drat", strategy)


def test_a_proof_spares_a_strangers_formula(tmp_path):
    (tmp_path / "p.cnf").write_text("p cnf 1 1\n1 0\n")
    with pytest.raises(InputError, match="in the way"):
        solve_with_proof(PANDIAGONAL_3, tmp_path / "p.drat")


def test_a_proof_replaces_only_an_earlier_proofs_formula(tmp_path):
    cpmagic.export(4, tmp_path / "mine.cnf")
    before = (tmp_path / "mine.cnf").read_bytes()
    with pytest.raises(InputError, match="in the way"):
        solve_with_proof(PANDIAGONAL_3, tmp_path / "mine.drat")
    assert (tmp_path / "mine.cnf").read_bytes() == before
    for problem in (Problem(2), PANDIAGONAL_3):
        solve_with_proof(problem, tmp_path / "p.drat")
        assert_proved(tmp_path / "p.drat")


@pytest.mark.parametrize("solver", [name for name, solver in SOLVERS.items() if solver.proofs])
@pytest.mark.parametrize("problem", [Problem(4), Problem(3, givens={(0, 0): 3})], ids=str)
def test_an_unread_proof_does_not_spill_into_the_next_file(solver, problem):
    def search():
        with Inside(cpmagic.to_cnf(problem), Run(), solver, proving=True) as session:
            session.solve()

    in_background(search).result()
    with tempfile.TemporaryFile() as heir:  # it gets the descriptor that the proof had
        ctypes.CDLL(None).fflush(None)
        assert os.fstat(heir.fileno()).st_size == 0


def test_solve_breaks_the_symmetry_that_it_is_asked_to():
    for seed in range(5):
        square = cpmagic.solve(Problem(3), "sat:symmetry=dihedral", seed=seed).square
        assert square.tolist() == cpmagic.solve(Problem(3), "sat:symmetry=dihedral", seed=9).square.tolist()


def test_an_order_that_cannot_be_followed_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="order=plan is for counting"):
        cpmagic.solve(Problem(3), "sat:order=plan")
    with pytest.raises(UnsupportedError, match="order=plan is for counting"):
        solve_with_proof(PANDIAGONAL_3, tmp_path / "p.drat", "sat:order=plan")
    with pytest.raises(UnsupportedError, match="can be steered"):
        count(Problem(3), "sat:order=plan,solver=glucose4")
    assert count(Problem(3), "sat:order=plan").squares == 8
    assert cpmagic.solve(Problem(3), "sat:order=solver").status == "found"


@pytest.mark.skipif(not shutil.which("cadical"), reason="needs CaDiCaL")
@pytest.mark.parametrize(
    "problem", [PANDIAGONAL_3, Problem(4, ["associative"], where="r1c1 + r1c2 = 3")], ids=str
)
def test_a_proof_from_an_outside_solver(tmp_path, problem):
    assert solve_with_proof(problem, tmp_path / "p.drat", "sat:binary=cadical --unsat").status == "impossible"
    assert_proved(tmp_path / "p.drat")
    assert make_engine("sat:binary=cadical --unsat").solver_version()


def test_an_outside_solver_gets_its_arguments_and_no_shell(program, caplog):
    strategy = program("print('mine 1.0', *sys.argv[1:-1], sep='|'); print('s UNSATISFIABLE')")
    strategy = f"""sat:binary='{strategy.partition("=")[2]}' --level=2 "a b" $HOME"""
    logging.getLogger("cpmagic.solver").addHandler(caplog.handler)
    with caplog.at_level(logging.DEBUG, "cpmagic.solver"), suppress(InputError):
        make_engine(strategy).solve(Problem(3), Run())
    logging.getLogger("cpmagic.solver").removeHandler(caplog.handler)
    assert "mine 1.0|--level=2|a b|$HOME" in caplog.text
    assert make_engine(strategy).solver_version() == "mine 1.0|--level=2|a b|$HOME"


def test_a_seed_changes_the_search_of_a_count():
    counts = [cpmagic.count(4, "sat", seed=seed, workers=1, checkpoint=False) for seed in (1, 1, 2)]
    first, again, other = (each.stats["conflicts"] for each in counts)
    assert first == again != other and {each.squares for each in counts} == {7040}


def test_what_auto_comes_to():
    for task in ("solve", "count"):
        assert "auto" not in make_engine("sat").resolved(Problem(4), task).values()
