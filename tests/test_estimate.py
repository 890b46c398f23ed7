"""Statistical tests take a fixed number of seeded walks, so that a busy machine cannot change them."""

import _thread
import json
import math
from itertools import count

import numpy as np
import oracle
import pytest
from hypothesis import given, settings

from cpmagic import InputError, Interrupted, LimitError, Problem, UnsupportedError, WrongAnswerError, estimate
from cpmagic.analysis.symmetry import dihedral
from cpmagic.cli.estimate import _figure
from cpmagic.engines.sampling import kernel
from cpmagic.engines.sampling.sampler import Sampler, warm_up
from cpmagic.engines.sampling.tables import make_levels
from cpmagic.support.intervals import mean_interval, skewed_interval
from cpmagic.support.run import Run

AMPLE = 600  # a budget that is never spent: these jobs end by themselves, or by Ctrl-C


def walks(problem, number, work, seed=0):
    sampler, random, run = Sampler(problem, make_levels(problem)), np.random.default_rng(seed), Run()
    schedule = sampler.tune(work, random, run).schedule
    return [sampler.walk(schedule, random, run) for _ in range(number)]


def interval(samples):
    return skewed_interval(len(samples), samples.sum(), samples @ samples)


def assert_near(logarithms, truth, precision):
    """The mean is within twice the interval's half-width of the truth, and that is narrow enough to matter."""
    ratios = np.exp(np.array(logarithms) - math.log(truth))
    mean, half = mean_interval(len(ratios), ratios.sum(), ratios @ ratios)
    assert abs(mean - 1) <= 2 * half + 1e-9
    assert half < precision


def ctrl_c_after(runs):
    calls = count()

    def progress(so_far):
        if so_far.runs >= runs and not next(calls):
            _thread.interrupt_main()

    return progress


@settings(max_examples=80)
@given(oracle.problems(conditions=True, kinds=True))
def test_small_problems_are_counted_exactly(problem):
    result, squares = estimate(problem, time_limit=AMPLE, workers=1), len(oracle.all_squares(problem))
    if squares:
        classes = len(oracle.classes_under(problem, dihedral(problem).tolist()))
        assert (result.status, result.squares, result.classes) == ("exact", squares, classes)
        assert 10**result.log10_low <= classes <= 10**result.log10_high
    else:
        assert (result.status, result.log10_classes) == ("impossible", None)
        assert result.reason


@pytest.mark.parametrize(
    ("problem", "squares", "classes"),
    [
        (Problem(4), 7040, 880),
        (Problem(4, numbers=[value * 10**14 - 7 for value in range(16)]), 7040, 880),
        (Problem(5, ["ultramagic"]), 128, 16),
        (Problem(3, numbers="primes:2..200"), 40, 5),
        (Problem(4, numbers="1..17", sum=36), 8320, 1040),
        (Problem(4, numbers="1..1000000000000", sum=34), 7040, 880),
        (Problem(4, numbers="0..3", sum=6, repeats=True), 1440, 206),
        (Problem(4, numbers="1..8,1..8"), 1952, 244),
    ],
    ids=lambda value: str(value)[:40],
)
def test_known_counts_are_exact(problem, squares, classes):
    result = estimate(problem, time_limit=AMPLE, workers=1)
    assert (result.squares, result.classes) == (squares, classes)
    assert len(kernel.run_walk.signatures) == 1  # no problem pays for compiling after the first


def order_three_squares(top):
    """Squares of different numbers from 1 to `top`: a centre, and two steps that reach a + b either way."""
    a, b = np.triu_indices(top // 2, 1)
    return 8 * int((top - 2 * (a + b)).clip(0)[(a > 0) & (b != 2 * a)].sum())


@pytest.mark.parametrize(
    ("problem", "squares", "precision"),
    [
        (Problem(5), 8 * 275_305_224, 0.06),
        (Problem(6), 8 * 17_753_889_197_660_635_632, 0.1),
        (Problem(7), 8 * 3.79809e34, 0.2),
        (Problem(8), 8 * 5.2225e54, 0.35),
        (Problem(5, ["pandiagonal"]), 28_800, 0.15),
        (Problem(5, ["associative"]), 388_352, 0.1),
        (Problem(5, ["concentric"]), 1_393_920, 0.1),
        (Problem(5, ["semi-magic"]), 8 * 579_043_051_200, 0.1),
        (Problem(8, ["most-perfect"]), 8 * 368_640, 0.3),
        (Problem(5, givens={(2, 2): 1}), 34_926_336, 0.1),
        (Problem(5, numbers="1..5,7..26"), 1_420_264_480, 0.1),
        (Problem(3, numbers="1..3000"), order_three_squares(3000), 0.02),
        (Problem(3, numbers=range(10**9, 701 * 10**9, 10**9)), order_three_squares(700), 0.02),
        (Problem(3, numbers=f"{-(10**16)}..{10**16}"), (2e16) ** 3 / 6, 0.03),
        # Binary matrices with three ones a line, chosen with repeats and from eighteen of each.
        (Problem(6, ["semi-magic"], numbers="0..1", sum=3, repeats=True), 297_200, 0.02),
        (Problem(6, ["semi-magic"], numbers=[0, 1] * 18), 297_200, 0.02),
    ],
    ids=lambda value: str(value)[:40],
)
def test_walks_average_to_the_count(problem, squares, precision):
    assert_near([found.squares for found in walks(problem, 80, 1e6)], squares, precision)


def test_strong_constraints_are_within_reach():
    found = walks(Problem(7, ["ultramagic"]), 100, 3e6)
    assert_near([each.squares for each in found], 8 * 20_190_684, 0.5)


def test_order_ten_is_within_reach():
    assert_near([found.squares for found in walks(Problem(10), 100, 4e6)], 8 * 2.4149e110, 0.5)


def test_classes_of_squares_with_repeats_follow_burnside():
    found = walks(Problem(4, numbers="0..3", sum=6, repeats=True), 400, 1e4)
    assert_near([each.squares for each in found], 1440, 0.03)
    assert_near([each.fixed for each in found], 8 * 206, 0.03)


@pytest.mark.parametrize(("order", "squares", "runs"), [(4, 7040, 5), (5, 8 * 275_305_224, 20)])
def test_intervals_from_a_few_narrow_walks_hold_the_truth(order, squares, runs):
    held = 0
    for seed in range(100):
        _, low, high = interval(np.exp([found.squares for found in walks(Problem(order), runs, 1e4, seed)]))
        held += low <= squares <= high
    assert held >= 90


@pytest.mark.parametrize("chance", [0.02, 0.1, 1])
def test_intervals_allow_for_rare_and_lopsided_samples(chance):
    random = np.random.default_rng(0)
    samples = random.lognormal(size=(2000, 100)) * (random.random((2000, 100)) < chance)
    ends = np.array([interval(row) for row in samples if row.any()])
    truth = chance * math.exp(0.5)
    assert np.mean((ends[:, 1] <= truth) & (truth <= ends[:, 2])) > 0.92


def test_samples_that_agree_still_give_an_interval():
    mean, low, high = interval(np.ones(100))
    assert 0.9 < low < mean == 1 < high < 1.1


def test_a_seed_decides_the_walks():
    first, again, other = ([found.squares for found in walks(Problem(5), 3, 1e5, s)] for s in (1, 1, 2))
    assert first == again != other


def test_ctrl_c_hands_over_the_estimate_so_far():
    with pytest.raises(Interrupted) as stop:
        estimate(Problem(6), time_limit=AMPLE, workers=2, progress=ctrl_c_after(4))
    result = stop.value.result
    assert result.status == "estimated"
    assert result.runs >= 4
    assert result.runs >= 10 or "rough" in result.reason
    assert result.log10_low < result.log10_classes < result.log10_high
    assert result.log10_classes == pytest.approx(19.249, abs=0.1)
    assert result.log10_squares == pytest.approx(result.log10_classes + math.log10(8))


def test_a_square_that_fails_verification_is_an_error():
    sampler = Sampler(Problem(3), make_levels(Problem(3, ["semi-magic"], {(0, 0): 1})))
    with pytest.raises(WrongAnswerError):
        sampler.walk(sampler.whole(), np.random.default_rng(0), Run())


def test_a_stopped_walk_finds_nothing():
    warm_up()
    sampler, run = Sampler(Problem(6), make_levels(Problem(6))), Run()
    run.stop()
    assert sampler.walk(sampler.whole(), np.random.default_rng(0), run) is None


@pytest.mark.parametrize(
    ("order", "options", "error"),
    [
        (31, {}, LimitError),
        (5, {"time_limit": 0}, InputError),
        (5, {"workers": 0}, InputError),
        (5, {"seed": -1}, InputError),
        (5, {"strategy": "cpsat:symmetry=none"}, UnsupportedError),
        (5, {"strategy": "guess"}, InputError),
    ],
)
def test_bad_requests_are_refused(order, options, error):
    with pytest.raises(error):
        estimate(Problem(order), **options)


@pytest.mark.parametrize("budget", [1e-6, 0.3])
def test_seeing_no_square_is_not_zero(cli, budget):
    arguments = "estimate", 7, "--kind", "bimagic", "--time-limit", budget
    done = cli(*arguments, "--json")
    fields = json.loads(done.stdout)
    assert (done.returncode, fields["status"]) == (0, "unseen")
    assert {fields[key] for key in ("log10_classes", "log10_low", "log10_high", "squares")} == {None}
    assert "no estimate" in cli(*arguments).stdout


def test_a_proof_of_none_is_reported_as_such(cli):
    done = cli("estimate", 6, "--kind", "pandiagonal", "--json")
    fields = json.loads(done.stdout)
    assert (done.returncode, fields["status"], fields["log10_classes"]) == (0, "impossible", None)
    assert "parity" in fields["reason"]


def test_the_command_labels_an_exact_count(cli):
    done = cli("estimate", 4, "--given", "1,1=1", "--strategy", "tree-sampling", "--time-limit", AMPLE)
    assert done.returncode == 0
    assert "exactly 416" in done.stdout
    assert "exactly 208" in done.stdout


@pytest.mark.parametrize(
    ("figures", "text"),
    [
        (
            (1.7754e19, 1.7701e19, 1.7809e19),
            "about 1.775e19 (95% interval 1.770e19 to 1.781e19, within 0.31%)",
        ),
        ((3612, 3540, 3690), "about 3,610 (95% interval 3,540 to 3,690, within 2.2%)"),
        ((9.99e20, 1e20, 5e21), "about 1.0e21 (95% interval 1.0e20 to 5.0e21)"),
    ],
)
def test_figures_show_the_digits_that_the_interval_bears(figures, text):
    assert _figure(*map(math.log10, figures)) == text
