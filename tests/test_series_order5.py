"""All of order 5, against published figures."""

import json

import pytest

import cpmagic
from cpmagic import Problem

# Classes for the centres 1 to 13, from Harry White's Order5.cpp.
BY_CENTRE = [
    *(4_365_792, 5_464_716, 7_659_936, 7_835_348, 9_727_224, 10_403_516, 12_067_524),
    *(12_448_644, 13_890_160, 13_376_136, 15_735_272, 15_138_472, 19_079_744),
]


def test_count_5(cli):
    done = cli("count", 5, "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["complete"], answer["strategy"]) == (0, True, "series")
    assert (answer["squares"], answer["classes"]) == (2_202_441_792, 275_305_224)  # OEIS A006052


def test_centre_table():
    table = [*BY_CENTRE, *BY_CENTRE[-2::-1]]
    found = cpmagic.count(5, "series", by=(2, 2)).by
    assert found == {centre: 8 * classes for centre, classes in enumerate(table, 1)}


@pytest.mark.parametrize(
    ("problem", "squares", "classes"),
    [
        pytest.param(Problem(5, givens={(2, 2): 1}), 8 * BY_CENTRE[0], BY_CENTRE[0], marks=pytest.mark.long),
        (Problem(5, "semi-magic"), 4_632_344_409_600, 579_043_051_200),  # OEIS A271103
        pytest.param(
            Problem(5, "semi-magic", {(0, 1): 3}), *[4_632_344_409_600 // 25] * 2, marks=pytest.mark.long
        ),
        (Problem(5, numbers="1..5,7..26"), 1_420_264_480, 177_533_060),
        (Problem(5, "bimagic"), 0, 0),
    ],
    ids=str,
)
def test_variants(problem, squares, classes):
    found = cpmagic.count(problem, "series")
    assert (found.complete, found.squares, found.classes) == (True, squares, classes)


@pytest.mark.long
def test_pruning_by_clues_agrees_with_sifting_under_symmetry():
    clue = {(0, 1): 3}
    sifted = cpmagic.count(Problem(5, givens=clue), "series", by=(0, 2)).by
    assert cpmagic.count(Problem(5, givens=clue | {(0, 2): 8}), "series").squares == sifted[8]
