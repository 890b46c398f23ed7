import subprocess
import sys
import threading
import time

import numpy as np
import oracle
import pytest
from ortools.sat.python import cp_model
from ortools.sat.sat_parameters_pb2 import SatParameters

import cpmagic
from cpmagic import InputError, Problem, TimeLimitError, UnsupportedError, WrongAnswerError
from cpmagic.engines.cpsat.options import SAFE

CORNER = Problem(4, givens={(0, 0): 1})


def solutions(model):
    class Counter(cp_model.CpSolverSolutionCallback):
        count = 0

        def on_solution_callback(self):
            self.count += 1

    solver, counter = cp_model.CpSolver(), Counter()
    solver.parameters.enumerate_all_solutions, solver.parameters.num_workers = True, 1
    solver.solve(model, counter)
    return counter.count


def test_the_model_breaks_no_symmetry_unless_asked_and_takes_more_constraints():
    model, cells = cpmagic.to_cpsat(Problem(3))
    assert solutions(model) == 8
    model.add(cells[0][0] == 8)
    assert solutions(model) == 2
    assert solutions(cpmagic.to_cpsat(Problem(3), symmetry="dihedral")[0]) == 1


@pytest.mark.parametrize(
    "option", ["linearization_level=1", "search_branching=automatic_search", "num_workers=1"]
)
def test_parameters_pass_through(option):
    count = cpmagic.count(CORNER, f"cpsat:{option}", workers=2)
    assert (count.squares, count.strategy) == (416, f"cpsat:{option}")


@pytest.mark.parametrize(
    "option",
    [
        "num_workers=4",
        "num_search_workers=2",
        "keep_all_feasible_solutions_in_presolve=false",
        "stop_after_first_solution=true",
        "max_time_in_seconds=0.001",
    ],
)
def test_parameters_that_lose_solutions_are_refused(option):
    with pytest.raises(UnsupportedError, match="could lose solutions"):
        cpmagic.count(CORNER, f"cpsat:{option}")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("no_such_thing=1", "unknown strategy option"),
        ("linearization_level=high", "does not accept"),
        ("random_seed=99999999999", "does not accept"),
        ("random_seed=1 num_workers: 8", "does not accept"),
        ("max_alldiff_domain_size=0", "must be from 1"),
        ("symmetry=most", "unknown symmetry"),
    ],
)
def test_bad_parameters_are_one_line(cli, option, cause):
    done = cli("count", 3, "--strategy", f"cpsat:{option}")
    assert done.returncode == 2
    assert cause in done.stderr and done.stderr.count("\n") == 1


def test_a_wide_range_is_never_spelled_out():
    problem = Problem(4, numbers=f"1..{10**12}", sum=2 * 10**12, givens={(0, 0): 123_456_789})
    assert cpmagic.check(cpmagic.solve(problem, "cpsat", time_limit=60).square, problem).magic
    assert cpmagic.count(Problem(3, numbers=f"1..{10**12}", sum=30), "cpsat").squares == 104


def test_leaving_the_loop_stops_the_solver():
    before = threading.active_count()
    for square in cpmagic.squares(Problem(5), "cpsat"):
        assert cpmagic.check(square).magic
        break
    deadline = time.monotonic() + 30
    while threading.active_count() > before and time.monotonic() < deadline:
        time.sleep(0.05)
    assert threading.active_count() <= before


def test_a_listing_cut_short_says_so():
    with pytest.raises(TimeLimitError, match="there may be more"):
        list(cpmagic.squares(Problem(5), "cpsat", time_limit=0.3))


def test_a_wrong_square_is_never_shown(monkeypatch):
    wrong = np.arange(1, 10).reshape(3, 3)
    monkeypatch.setattr(
        "cpmagic.engines.cpsat.strategy.Strategy.solve", lambda *_: cpmagic.Solution("found", wrong)
    )
    monkeypatch.setattr(
        "cpmagic.engines.cpsat.every.PlainEnumeration.search",
        lambda _, part, run, emit: emit(wrong.reshape(1, 9)),
    )
    with pytest.raises(WrongAnswerError):
        cpmagic.solve(Problem(3), "cpsat")
    with pytest.raises(WrongAnswerError):
        next(cpmagic.squares(Problem(3), "cpsat"))


@pytest.mark.parametrize("options", [{"seed": 2**31}, {"workers": 0}, {"time_limit": float("nan")}])
def test_bad_search_options(options):
    with pytest.raises(InputError, match="must be"):
        cpmagic.solve(Problem(3), **options)


def extreme_values(key):
    field = SatParameters.DESCRIPTOR.fields_by_name[key]
    if field.enum_type:
        return [value.name for value in field.enum_type.values]
    return SAFE[key] or ["true", "false"]


def test_every_safe_parameter_keeps_the_count_at_its_extremes():
    """In a process of its own, since the fault to fear is an abort."""
    options = [f"{key}={value}" for key in SAFE for value in extreme_values(key)]
    script = """if True:
        import sys, cpmagic
        problem = cpmagic.Problem(3, numbers="0..11")
        for option in sys.argv[1:]:
            print(option, cpmagic.count(problem, f"cpsat-plain:{option}", workers=1).squares)
    """
    done = subprocess.run(
        [sys.executable, "-c", script, *options], capture_output=True, text=True, check=True
    )
    wanted = len(oracle.all_squares(Problem(3, numbers="0..11")))
    assert done.stdout.splitlines() == [f"{option} {wanted}" for option in options]


@pytest.mark.parametrize("job", [cpmagic.count, cpmagic.solve])
@pytest.mark.parametrize("option", ["use_pb_resolution=true", "cut_max_active_count_value=0"])
def test_parameters_not_known_to_be_safe_are_refused(job, option):
    with pytest.raises(InputError, match="not known to be safe"):
        job(CORNER, f"cpsat-plain:{option}")


def test_other_switches_are_for_one_square_only():
    strategy = "cpsat-plain:fill_tightened_domains_in_response=true"
    assert cpmagic.solve(CORNER, strategy, workers=1).status == "found"
    with pytest.raises(UnsupportedError, match="could lose solutions"):
        cpmagic.count(CORNER, strategy)
