"""The strategy minizinc: its options, its limits, and outside programs that fail."""

import shutil

import oracle
import pytest

import cpmagic
from cpmagic import InputError, Problem, compare
from cpmagic.engines import make_engine
from cpmagic.engines.minizinc import program

needs_minizinc = pytest.mark.skipif(not shutil.which("minizinc"), reason="needs MiniZinc with Gecode")


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Puts first on the PATH a minizinc that runs these shell commands on any model."""

    def install(commands):
        description = '{"name": "Mock", "version": "1", "stdFlags": ["-a"]}'
        script = tmp_path / "minizinc"
        script.write_text(f"#!/bin/sh\n[ $1 = --solver-json ] && echo '{description}' && exit\n{commands}\n")
        script.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    yield install
    program.find_solver.cache_clear()


@needs_minizinc
@pytest.mark.parametrize(
    "options",
    [
        "order=plan",
        "order=rows,symmetry=dihedral",
        "order=first-fail,split=no",
        "order=dom-wdeg,symmetry=none",
        "order=solver,symmetry=full",
    ],
)
def test_every_order_and_symmetry_gives_the_same_squares(options):
    strategy = f"minizinc:{options}"
    problem = Problem(3, numbers="-4..7", where=["r1c1 != r2c2 + 1", "r3c3 in odd"])
    for each in (problem, Problem(3, numbers="0..2", repeats=True)):
        listed = sorted(
            tuple(square.ravel().tolist()) for square in cpmagic.squares(each, strategy, workers=1)
        )
        assert listed == sorted(oracle.all_squares(each)) != []
    assert cpmagic.solve(4, strategy).status == "found"


@needs_minizinc
def test_gecode_is_one_word_in_a_race_and_its_version_is_recorded(tmp_path):
    race = compare.race(4, "cp,minizinc:solver=gecode", "count", logs=tmp_path)
    run = race.runs[1]
    assert race.agree and (run.squares, run.classes) == (7040, 880) and run.nodes > run.conflicts > 0
    assert run.solver_version.startswith("Gecode ") and "symmetry=full,order=plan" in run.settings
    assert "%%%mzn-stat" in (tmp_path / run.log).read_text()


@needs_minizinc
def test_a_seed_changes_the_square():
    first, again, other = (cpmagic.solve(4, "minizinc", seed).square.tolist() for seed in (1, 1, 2))
    assert first == again != other


@needs_minizinc
def test_gecode_has_its_own_all_different():
    assert 0 < cpmagic.solve(4, "minizinc").stats["constraints"] < 30  # and not 120 disequalities


@needs_minizinc
def test_what_it_cannot_do_is_refused():
    with pytest.raises(InputError, match='no solver "nonsense"'):
        make_engine("minizinc:solver=nonsense")
    with pytest.raises(InputError, match="no integers above"):
        cpmagic.count(Problem(3, numbers=range(2**40, 2**40 + 9)), "minizinc")


def test_without_minizinc_the_refusal_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="not on the PATH"):
        cpmagic.count(3, "minizinc:solver=gecode")


LO_SHU = "echo '[2, 7, 6, 9, 5, 1, 4, 3, 8]'; echo ----------"


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        (LO_SHU, "without a whole answer"),
        (f"{LO_SHU}; echo ==========; echo 'Error: lost' >&2; exit 1", "Error: lost"),
        ("echo =====UNKNOWN=====", "without a whole answer"),
        (f"{LO_SHU.replace('2, 7', '7, 2')}; echo ==========", "verif|invalid|not "),
    ],
)
def test_a_search_that_is_cut_short_or_wrong_is_never_a_count(pretend, commands, cause):
    pretend(commands)
    with pytest.raises(cpmagic.CpmagicError, match=cause):
        cpmagic.count(3, "minizinc:solver=mock", checkpoint=False)


def test_a_solver_that_ignores_the_limit_is_killed(pretend):
    pretend("trap '' INT TERM; exec sleep 600")
    assert not cpmagic.count(3, "minizinc:solver=mock", time_limit=0.3, checkpoint=False).complete
