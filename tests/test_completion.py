"""Completing squares: local search, restarts, CP-SAT's shortcuts, and how `auto` shares them out."""

import itertools
import subprocess
import sys

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cpmagic
from cpmagic import ExtraSum, InputError, LimitError, Problem
from cpmagic.analysis.symmetry import find_group
from cpmagic.engines import make_engine
from cpmagic.engines.local import search as local
from cpmagic.engines.turns import Entrant, Method, solve_in_turns
from cpmagic.problem import Clues
from cpmagic.result import Solution
from cpmagic.support.run import Run


def solved(problem, strategy="auto", seed=0, workers=1):
    found = cpmagic.solve(problem, strategy, seed, workers=workers)
    assert found.status == "found"
    assert cpmagic.check(found.square, problem).magic
    return found


def method(name, search):
    return Method(name, "", lambda _: None, search)


def scattered(n, clues, seed=0):
    """Random values at random cells."""
    cells, ranks = (np.random.default_rng([seed, i]).choice(n * n, clues, replace=False) for i in range(2))
    return Problem(n, givens=Clues(n, cells, ranks + 1))


def part_of(square, share, kinds=(), seed=0):
    cells = np.random.default_rng(seed).choice(square.size, round(share * square.size), replace=False)
    return Problem(len(square), kinds, Clues(len(square), cells, square.ravel()[cells]))


def known(n, *kinds):
    return cpmagic.solve(Problem(n, kinds), "construct" if kinds else "local", workers=1).square


@pytest.mark.parametrize(
    "problem",
    [
        *(Problem(n) for n in (1, 3, 4, 5, 6, 7, 10)),
        scattered(30, 30),
        scattered(102, 500),
        Problem(301, givens={(100 + i // 3, 7 + i % 3): i + 1 for i in range(9)}),
        Problem(20, ["semi-magic"], {(0, column): column + 190 for column in range(17)}),
        Problem(24, numbers=np.arange(1, 577) ** 2),
        Problem(12, numbers=range(-(10**14), 44 * 10**12, 10**12)),
        Problem(20, numbers=[*range(200)] * 2),
        Problem(12, numbers="primes:2..2000"),
        Problem(10, numbers="primes:2..5000", sum=10_000, givens={(2, 3): 997}),
        Problem(40, numbers="1..1000000000000", sum=10**13 + 1),
        Problem(50, numbers="0..1", repeats=True, sum=7),
        Problem(20, sums=[ExtraSum(((0, 0), (0, 19), (19, 0), (19, 19)), 100)]),
        Problem(16, ["associative"], {(0, 0): 1, (3, 5): 77, (15, 2): 100}),
        Problem(9, ["associative"], {(1, 1): 30}, numbers="1..200", sum=9 * 70),
    ],
    ids=str,
)
def test_local_search(problem):
    assert solved(problem, "local").strategy == "local"


@pytest.mark.parametrize("n", [20, 50, 100])
def test_three_tenths_of_a_known_square(n):
    for square in (known(n), known(n, "most-perfect" if n % 4 == 0 else "concentric")):
        assert solved(part_of(square, 0.3), seed=1).strategy in ("local", "restarts")


def test_clues_that_split_the_grid_into_islands():
    square = known(90)
    clues = {cell: square[cell] for cell in np.ndindex(90, 90) if sum(cell) % 3}
    assert solved(Problem(90, givens=clues), "local").stats["drafts"] == 1


@pytest.mark.parametrize("strategy", ["auto", "local", "restarts", "cpsat"])
def test_a_seed_decides_the_square(strategy):
    first, again, other = (solved(scattered(9, 5), strategy, seed).square for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("n", [3, 4, 5])
def test_seeds_vary_small_squares(n):
    assert len({solved(Problem(n), seed=seed).square.tobytes() for seed in range(8)}) >= 4


def test_cpsat_applies_symmetry_and_order_to_one_square():
    group = find_group(Problem(4), "full")
    for seed in range(5):
        square = solved(Problem(4), "cpsat:symmetry=full", seed).square.ravel()
        assert all(square[a] < square[b] for a, b in group.less)
    problem = Problem(3, numbers="1..11")
    assert tuple(solved(problem, "cpsat:order=rows").square.ravel()) == min(oracle.all_squares(problem))
    assert solved(Problem(4), "cpsat:order=plan,symmetry=dihedral").stats["decisions"]


def test_statistics_describe_the_largest_model():
    from cpmagic.engines.cpsat.driver import Caller
    from cpmagic.engines.cpsat.model import build_model

    run = Run()
    for n in (4, 3):
        Caller(run).square(*build_model(Problem(n)), {})
    assert run.stats["variables"] == 16


def test_a_stopped_run_names_the_strategies_that_had_a_turn():
    def stopping(_problem, run):
        run.stop()
        yield 1.0

    entrants = [
        Entrant(method("a", lambda *_: itertools.repeat(1.0))),
        Entrant(Method("refusing", "", lambda _: "no", stopping)),
        Entrant(method("b", stopping), delay=2),
        Entrant(method("late", stopping), delay=9),
    ]
    told = []
    stopped = solve_in_turns(entrants, Problem(3), Run(workers=1), told.append)
    assert (stopped.status, stopped.strategy) == ("stopped", "a+b")
    assert [answer.strategy for answer in told] == ["a", "a+b"]


def test_the_command_compiles_nothing_for_a_small_puzzle():
    command = [sys.executable, "-Ximporttime", "-mcpmagic", "solve", "9", "--given=1,1=5", "--given=2,3=7"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "ortools" in loaded
    assert "cpmagic.support.jit" not in loaded


@pytest.mark.parametrize(("n", "kind"), [(100, "associative"), (50, "concentric"), (20, "pandiagonal")])
def test_clues_from_a_textbook_square(n, kind):
    problem = part_of(np.rot90(known(n, kind)), 0.3, [kind])
    assert solved(problem).strategy == solved(problem, "construct").strategy == "construct"


def test_local_search_gives_up_without_claiming_a_proof():
    problem = Problem(3, givens={(0, 1): 4})
    assert make_engine("local").solve(problem, Run(workers=1)).status == "stopped"
    assert make_engine("restarts").solve(problem, Run(workers=1)).status == "impossible"


def test_cpsat_finishes_a_draft_that_repair_leaves(monkeypatch):
    monkeypatch.setattr(local, "_STALLED", 0)
    monkeypatch.setattr("cpmagic.engines.local.moves.repair", lambda *_: False)
    assert solved(scattered(14, 10), "local").stats["neighbourhoods"] > 0


@pytest.mark.parametrize("patience", ["0", "-1", "nan", "lots"])
def test_bad_patience(patience):
    with pytest.raises(InputError, match="patience"):
        cpmagic.solve(9, f"local:patience={patience}")


@given(st.lists(st.integers(-50, 50), max_size=9), st.integers(-200, 200))
def test_the_chosen_swaps_are_the_best_subset(gains, error):
    from cpmagic.engines.local.repair import settle
    from cpmagic.engines.local.subsets import room_for

    grid, ours = np.array([0] * len(gains) + gains, np.int64), np.arange(len(gains))
    done = settle(grid, ours, ours + len(gains), error, room_for(9, 100), 0, 0, Run().flag)
    subsets = itertools.product(*([0, gain] for gain in gains))
    left = error + grid[: len(gains)].sum()
    assert abs(left) == min(abs(error + sum(subset)) for subset in subsets)
    assert done == (left == 0)


@settings(max_examples=100)
@given(oracle.problems(conditions=True))
def test_restarts_agrees_with_backtracking(problem):
    engine = make_engine("restarts")
    if engine.refusal(problem, "solve"):
        assert problem.line_sum() is None or problem.needs
        return
    found, squares = engine.solve(problem, Run(workers=1)), oracle.all_squares(problem)
    assert found.status == ("found" if squares else "impossible")
    assert not squares or tuple(found.square.ravel().tolist()) in squares


def test_restarts_agrees_with_cpsat_where_proofs_take_search():
    square, statuses = known(6), set()
    for seed in range(12):
        clues = part_of(square, (0.25, 0.45)[seed % 2], seed=seed).givens
        numbers = clues.numbers.copy()
        numbers[0] = np.setdiff1d(square, numbers[1:])[seed]
        problem = Problem(6, givens=Clues(6, clues.cells, numbers))
        ours, theirs = (
            cpmagic.solve(problem, name, workers=1, explain=False) for name in ("restarts", "cpsat")
        )
        assert ours.status == theirs.status
        statuses.add(ours.status)
    assert statuses == {"found", "impossible"}


@pytest.mark.parametrize(("n", "share"), [(9, 0.47), (12, 0.5), (30, 0.92), (200, 0.99)])
def test_tight_puzzles(n, share):
    assert solved(part_of(known(n), share), "restarts", workers=2).strategy == "restarts"


def test_cpsat_dives_into_a_tight_puzzle():
    assert solved(part_of(known(8), 0.4), "cpsat").method == "dives"


def test_auto_proves_a_large_puzzle_impossible():
    square = known(120)
    clues = dict(part_of(square, 0.99).givens)
    (a, b) = (next(cell for cell in clues if cell[0] == row and cell[1] > row) for row in (5, 50))
    clues[a], clues[b] = clues[b], clues[a]
    assert cpmagic.solve(Problem(120, givens=clues), workers=1, explain=False).status == "impossible"


@pytest.mark.parametrize(
    ("problem", "name"),
    [
        (Problem(12), "lines"),
        (scattered(20, 30), "lines"),
        (Problem(10, givens={(0, 0): 5, (3, 4): 123_456_789}, numbers="1..1000000000"), "rounding"),
        (Problem(4), "retries"),
    ],
    ids=str,
)
def test_an_option_of_cpsat_changes_only_what_it_names(problem, name):
    options = ("", ":linearization_level=0", ":split=yes", f":method={name}")
    answers = [solved(problem, f"cpsat{option}") for option in options]
    assert {(answer.method, answer.square.tobytes()) for answer in answers} == {
        (name, answers[0].square.tobytes())
    }


@pytest.mark.parametrize("name", ["lines", "dives", "retries", "whole"])
def test_parameters_reach_every_method(name):
    answer = cpmagic.solve(7, f"cpsat:method={name},max_deterministic_time=1e-9", workers=1)
    assert (answer.status, answer.reason) == ("stopped", "the search gave up")


def test_cpsat_is_not_credited_with_a_draft_that_was_magic_already():
    assert solved(Problem(11, ["semi-magic"]), "cpsat").stats["neighbourhoods"] >= 4


@pytest.mark.parametrize(
    "problem",
    [
        Problem(8, ["pandiagonal"], {(0, 0): 1, (1, 2): 30}),
        Problem(9, ["pandiagonal"], {(1, 4): 30, (7, 7): 55}, "1..86"),
        Problem(15, ["pandiagonal"], {(0, 0): 1, (3, 7): 100, (9, 2): 57}),
        Problem(11, ["ultramagic"], {(0, 0): 1}),
    ],
    ids=str,
)
def test_renamed_digits_are_a_construction(problem):
    answer = solved(problem)
    assert (answer.strategy, answer.method) == ("construct", "digits")
    assert not make_engine("construct").refusal(problem, "solve")


def test_auto_names_the_limits_when_nothing_fits():
    with pytest.raises(LimitError, match="no strategy"):
        cpmagic.solve(Problem(101, ["bimagic"]))


def test_turns_follow_shares_and_delays():
    order = []

    def costing(name, attempts):
        for _ in range(attempts):
            order.append(name)
            yield 1.0
        if name == "b":
            yield Solution("impossible")

    a, b = method("a", lambda *_: costing("a", 6)), method("b", lambda *_: costing("b", 3))
    assert solve_in_turns([Entrant(a), Entrant(b, 1.5, 0.5)], Problem(3), Run(workers=1)).strategy == "b"
    assert "".join(order) == "aabaabaab"


def test_another_worker_can_win_the_race():
    def search(_problem, run):
        while run.seed == 0:
            yield 1.0
        yield Solution("impossible", reason=str(run.seed))

    assert solve_in_turns([Entrant(method("a", search))], Problem(3), Run(workers=2)).reason not in (
        None,
        "0",
    )


@pytest.mark.parametrize(
    ("problem", "absent"),
    [("1000", "numba ortools"), ("5", "numba"), ("4, givens={(3, 1): 15, (3, 2): 14}", "numba")],
)
def test_easy_jobs_load_nothing_heavy(problem, absent):
    code = f"import sys, cpmagic; cpmagic.solve(cpmagic.Problem({problem})); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not set(absent.split()) & set(loaded.split())
