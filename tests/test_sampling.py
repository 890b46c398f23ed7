import json
import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chi2, chisquare

import cpmagic
from cpmagic import Problem
from cpmagic.engines import enumeration
from cpmagic.search import sampling

FOUR = Problem(4)
REPEATS = Problem(3, ["semi-magic"], numbers="0..2", repeats=True)


def drawn(problem, strategy="cells", **options):
    options.setdefault("workers", 1)
    return [tuple(square.ravel().tolist()) for square in cpmagic.squares(problem, strategy, **options)]


@pytest.mark.parametrize(
    ("problem", "strategy", "classes", "size", "seeds"),
    [
        (FOUR, "series", False, 2000, 20),
        (FOUR, "cells", False, 3000, 12),
        (FOUR, "series", True, 200, 25),
        (REPEATS, "cells", True, 4, 60),  # its classes differ in size
    ],
)
def test_every_square_is_as_likely_as_any_other(problem, strategy, classes, size, seeds):
    everything, times = drawn(problem, classes=classes), Counter()
    for seed in range(seeds):
        sample = drawn(problem, strategy, classes=classes, sample=size, seed=seed)
        assert len(set(sample)) == size
        times.update(sample)
    assert times.keys() <= set(everything)
    # Drawing without replacement narrows the spread by this factor.
    statistic = chisquare([times[square] for square in everything]).statistic / (1 - size / len(everything))
    assert 0.001 < chi2.sf(statistic, len(everything) - 1) < 0.999


@pytest.mark.parametrize(
    ("problem", "strategy"),
    [
        (FOUR, "series"),
        (Problem(4, givens={(0, 1): 3}), "series"),
        (Problem(3, ["semi-magic"], numbers="1..10"), "series"),
        (Problem(4, ["semi-magic"], givens={(0, 1): 3, (2, 2): 7}), "series"),
        (Problem(4, ["associative"]), "cpsat"),
        (Problem(3, numbers="0..10"), "sat"),
        (REPEATS, "cells"),
    ],
)
def test_a_sample_larger_than_the_problem_is_every_square_once(problem, strategy):
    assert sorted(drawn(problem, strategy, sample=10**5)) == sorted(drawn(problem))


def test_the_seed_alone_decides_the_sample(monkeypatch):
    monkeypatch.setattr(enumeration, "PART_SECONDS", 1e-4)
    one, again, other = (drawn(FOUR, sample=50, seed=s, workers=w) for s, w in ((1, 1), (1, 2), (2, 1)))
    assert one == again != other


def test_parts_too_large_to_walk_are_narrowed_by_clues(monkeypatch):
    problem, narrowings = Problem(4, ["pandiagonal"]), []
    narrow = sampling.Sampler._by_one_more_clue

    def once(*arguments):
        narrowings.append(arguments)
        monkeypatch.setattr(sampling, "_LONGEST_WALK", 10**7)
        return narrow(*arguments)

    monkeypatch.setattr(sampling, "_LONGEST_WALK", 0)
    monkeypatch.setattr(sampling.Sampler, "_by_one_more_clue", once)
    assert sorted(drawn(problem, "cells", sample=384)) == sorted(drawn(problem))
    assert narrowings


def test_ranks_past_64_bits():
    ranks = sampling._different_ranks(100, 2**80, random.Random(0))
    assert len(ranks) == 100 and 2**78 < max(ranks) < 2**80


def test_centres_of_order_5_follow_the_published_counts():
    half = [4365792, 5464716, 7659936, 7835348, 9727224, 10403516, 12067524, 12448644, 13890160, 13376136]
    half += [15735272, 15138472]
    published = np.array([*half, 19079744, *half[::-1]])
    sample = drawn(Problem(5), "auto", sample=20_000, workers=2)
    assert len(set(sample)) == 20_000
    centres = np.bincount([square[12] for square in sample])[1:]
    assert chisquare(centres, published * 20_000 / published.sum()).pvalue > 0.001


def test_the_command(cli):
    answer = json.loads(cli("list", 4, "--sample", 3, "--classes", "--json").stdout)
    assert (np.shape(answer["squares"]), answer["population"]) == ((3, 4, 4), 880)
    assert "all the squares that there are: 8, not 20" in cli("list", 3, "--sample", 20).stderr
    refused = cli("list", 7, "--sample", 3)
    assert (refused.returncode, refused.stdout) == (
        2,
        "",
    ) and "--sample needs the exact count" in refused.stderr
