"""Ranks, intervals and ties, from invented times."""

import math

import numpy as np
import pytest
from made_races import made, run, timed
from scipy import stats

from cpmagic.compare.notes import notes, warnings
from cpmagic.compare.tables import tables


def ranks(race):
    return {row.strategy: row.rank for row in race.standings}


def test_a_timeout_is_never_ranked_as_a_finish():
    race = made(
        run("slower", "timeout", 10, squares=50, squares_per_second=5),
        run("faster", "timeout", 10, squares=900, squares_per_second=90),
        run("finisher", seconds=9.9, squares=1000, squares_per_second=1),
        run("broken", "crashed", 0.1),
    )
    assert [(row.strategy, row.rank, row.par2) for row in race.standings] == [
        ("finisher", 1, 9.9), ("faster", 2, 20), ("slower", 3, 20), ("broken", None, 20),
    ]  # fmt: skip
    assert race.agree and any("ranked by squares a second" in line for line in notes(race))


def test_median_range_and_par2():
    race = made(run("a", seconds=1), run("a", seconds=3, seed=1), run("a", "timeout", 10, seed=2))
    row = race.standings[0]
    assert (row.solved, row.median, row.fastest, row.slowest, row.par2) == (2, 3, 1, math.inf, 8)


def test_cpu_time_decides_and_a_busy_machine_is_reported():
    race = made(run("crowded", seconds=5, cpu_seconds=1), run("alone", seconds=2, cpu_seconds=2))
    assert ranks(race) == {"crowded": 1, "alone": 2}
    (warning,) = warnings(race)
    assert "crowded (5 s against 1 s)" in warning and "alone" not in warning


def test_rates_are_for_a_cpu_second():
    race = made(run("a", "timeout", 10, cpu_seconds=5, squares=100, squares_per_second=10))
    assert race.standings[0].squares_per_second == 20


@pytest.mark.parametrize("seeds", [1, 3, 10])
def test_equals_tie_and_a_twofold_gap_is_told_apart(seeds):
    random = np.random.default_rng(seeds)

    def tied(gap):
        luck = random.lognormal(-2, 1, seeds)  # of the seeds, which both strategies share
        first, second = (luck * random.lognormal(0, 0.07, seeds) for _ in range(2))
        return made(*timed("a", *first), *timed("b", *second * gap)).standings[0].tied

    assert sum(tied(1) for _ in range(100)) >= 95
    assert sum(tied(2) for _ in range(100)) <= 3


def test_the_test_is_students_on_the_logarithms():
    first, second = [1, 2, 4, 3], [1.5, 2.1, 7, 2.9]
    race = made(*timed("a", *first), *timed("b", *second))
    (test,) = race.comparisons
    assert test.p == pytest.approx(stats.ttest_rel(np.log(second), np.log(first)).pvalue)
    assert test.ratio == pytest.approx(stats.gmean(second) / stats.gmean(first))
    assert test.interval[0] < 1 < test.interval[1] and ranks(race) == {"a": 1, "b": 1}
    assert "a and b tie: their ranking is not significant." in notes(race)


def test_many_runs_on_each_problem_are_one_sample():
    gaps = dict(zip("vwxyz", (2, 2, 2, 0.6, 0.6), strict=True))
    runs = [each for name in gaps for each in timed("a", *[1] * 30, problem=name)]
    runs += [each for name, gap in gaps.items() for each in timed("b", *[gap] * 30, problem=name)]
    (test,) = made(*runs).comparisons
    assert test.samples == 5 and not test.significant


def test_intervals_cover_the_mean():
    random = np.random.default_rng(0)
    intervals = [made(*timed("a", *random.gamma(9, 1 / 9, 4))).standings[0].par2_interval for _ in range(300)]
    assert 0.92 < np.mean([low < 1 < high for low, high in intervals]) < 0.98


def test_the_virtual_best_takes_the_better_strategy_on_each_problem():
    race = made(
        *timed("a", 1, 3, problem="x"), *timed("b", 0.5, 9, problem="x"),
        run("a", "timeout", 10, "y"), run("a", "timeout", 10, "y", seed=1), *timed("b", 4, 4, problem="y"),
    )  # fmt: skip
    assert (race.virtual_best.solved, race.virtual_best.par2) == (4, 3)
    assert tables(race)[0].rows[-1][1] == "virtual best"


def test_a_sweep_of_two_options_is_a_table_of_one_against_the_other():
    times = {("order", "x"): 1, ("order", "y"): 2, ("binary", "x"): 3, ("binary", "y"): 4}
    race = made(*(run(f"sat:amo=one,encoding={e},solver={s}", seconds=t) for (e, s), t in times.items()))
    (table,) = (table for table in tables(race) if table.title == "PAR-2 by encoding and solver")
    assert table.headings == ["encoding", "x", "y"]
    assert table.rows == [["order", "1 s", "2 s"], ["binary", "3 s", "4 s"]]


def test_one_is_singular():
    race = made(run("a", squares=8, classes=1), run("b", squares=1, classes=1))
    assert "8 squares in 1 class (a) against 1 square in 1 class (b)" in race.disagreements[0]
    assert notes(made(run("a", squares=8, classes=1)))[-1].endswith("8 squares, 1 class.")
