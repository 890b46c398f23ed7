import threading
import time

import numpy as np
import pytest
from ortools.sat.python import cp_model

import cpmagic
from cpmagic import InputError, Problem, TimeLimitError, UnsupportedError, WrongAnswerError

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
