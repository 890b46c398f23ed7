"""Every encoding's projected models against plain backtracking."""

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pysat.solvers import Solver

import cpmagic
from cpmagic import ExtraSum, InputError, LimitError, Problem, to_cnf
from cpmagic.formulas import compiler
from cpmagic.formulas.cardinality import AT_MOST_ONE
from cpmagic.formulas.encodings import ENCODINGS


def projected_models(cnf):
    found = []
    with Solver(name="minisat22", bootstrap_with=cnf.clauses) as solver:
        while solver.solve():
            found.append(tuple(cnf.decode(solver.get_model()).ravel().tolist()))
            solver.add_clause(cnf.blocking_clause(solver.get_model()))
    assert len(found) == len(set(found))
    return set(found)


@pytest.mark.parametrize("encoding", ENCODINGS)
@settings(max_examples=40)
@given(oracle.problems(), st.sampled_from(AT_MOST_ONE))
def test_projected_models_are_the_squares(encoding, problem, amo):
    try:
        cnf = to_cnf(problem, encoding, amo=amo)
    except LimitError:
        assert encoding not in ("radix", "binary")
        return
    assert projected_models(cnf) == oracle.all_squares(problem)
    assert all(cnf.clauses) and len(cnf.clauses) == cnf.formula.survey.clauses <= cnf.formula.size + 1
    assert max(abs(literal) for clause in cnf.clauses for literal in clause) <= cnf.variables


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "problem",
    [
        Problem(3, ["semi-magic", "bimagic"], numbers="-2..2", repeats=True, givens={(0, 0): -1, (0, 1): 2}),
        Problem(3, numbers="1..12"),
        Problem(3, numbers="5,17,29,47,59,71,89,101,113"),
        Problem(3, ["semi-magic"], numbers=[-(10**16), 1, 10**16], repeats=True, givens={(0, 0): 1}),
        Problem(3, numbers=[10**16 + k for k in range(9)]),
        Problem(3, numbers="1..4", repeats=True, sums=[ExtraSum(((0, 0), (0, 1), (1, 0), (2, 2)), 9)]),
    ],
    ids=str,
)
def test_awkward_numbers(encoding, problem):
    assert projected_models(to_cnf(problem, encoding)) == oracle.all_squares(problem)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_sums_past_64_bits_stay_exact(encoding):
    half = ExtraSum(tuple(divmod(cell, 3) for cell in range(8)), share="8/3")
    problem = Problem(3, ["semi-magic"], numbers=[-(10**16), 1, 10**16], repeats=True, sums=[half])
    assert projected_models(to_cnf(problem, encoding)) == oracle.all_squares(problem) != set()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_model_counter_agrees(encoding):
    pyganak = pytest.importorskip("pyganak")
    cnf = to_cnf(Problem(3), encoding)
    counter = pyganak.Counter()
    counter.new_vars(cnf.variables)
    counter.add_clauses(cnf.clauses)
    counter.set_sampling_set(list(cnf.projection))
    assert counter.count() == 8


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_order_4(encoding):
    count = cpmagic.count(Problem(4), f"sat:encoding={encoding}", workers=1, checkpoint=False)
    assert (count.squares, count.classes) == (7040, 880)


@settings(max_examples=40)
@given(oracle.problems())
def test_broken_symmetry_leaves_a_square_of_each_class(problem):
    models, least = projected_models(to_cnf(problem, symmetry="dihedral")), oracle.least_of_classes(problem)
    assert models == least if problem.distinct else least <= models <= oracle.all_squares(problem)


@settings(max_examples=40)
@given(oracle.problems())
def test_parities_change_no_model(problem):
    recipe = compiler.Recipe(problem, parities=True)
    whole, opening = recipe.build(), recipe.opening().clauses
    assert projected_models(whole) == oracle.all_squares(problem)
    assert whole.clauses[: len(opening)] == opening


def test_variables_take_users_own_constraints():
    cnf = to_cnf(Problem(3))
    with Solver(bootstrap_with=cnf.clauses) as solver:
        assert solver.solve([cnf.variable(0, 0, 8), cnf.variable(0, 1, 1)])
        assert cnf.decode(np.array(solver.get_model())).tolist() == [[8, 1, 6], [3, 5, 7], [4, 9, 2]]
        assert not solver.solve([cnf.variable(1, 1, 4)])
    with pytest.raises(InputError, match="10 is not in"):
        cnf.variable(0, 0, 10)


@pytest.mark.parametrize(
    ("model", "message"),
    [(None, "list of literals"), ([], "0 numbers at row 1"), (range(1, 82, 10), "does not solve")],
)
def test_decode_refuses_what_is_no_square(model, message):
    with pytest.raises(InputError, match=message):
        to_cnf(Problem(3)).decode(model)


def test_the_default_goes_by_size():
    assert [to_cnf(Problem(order)).encoding for order in (5, 10)] == ["order", "radix"]


def test_refusals_name_what_would_fit(monkeypatch):
    with pytest.raises(
        LimitError, match=r"order encoding .* 20,000,000 clauses; the radix encoding would fit"
    ):
        to_cnf(Problem(14), "order")
    with pytest.raises(LimitError, match="in every encoding"):
        to_cnf(Problem(3, numbers=f"1..{10**15}"))
    with pytest.raises(LimitError, match="would fit with amo=auto"):
        to_cnf(Problem(3, numbers="1..5000"), "radix", amo="pairwise")
    monkeypatch.setattr(compiler, "MAX_CLAUSES", 1000)
    with pytest.raises(LimitError, match="no other encoding would fit"):
        to_cnf(Problem(5), "order")
