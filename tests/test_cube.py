"""The cube's searches against published counts and against a plain search over a set."""

import csv
import functools
import itertools
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cpmagic import cube
from cpmagic.cube import counting, geometry, layers, memory, solving
from cpmagic.cube.forecast import forecast
from cpmagic.cube.group import VIEWS, Group
from cpmagic.cube.notation import Move, parse_moves, spell
from cpmagic.support.errors import InputError, Interrupted, LimitError
from cpmagic.support.run import Run

with (Path(__file__).parent / "data" / "cube.tsv").open() as table:
    PUBLISHED = list(csv.DictReader(table, delimiter="\t"))

TURNS = [Move(face, quarters) for face in geometry.FACES for quarters in (1, 2, 3)]
LONG_SCRAMBLE = "R U F2 D' L B2 U' R2 F D2 L' B R U F2 D' L B2 U R F"

groups = st.sampled_from(list(VIEWS))
metrics = st.sampled_from(["htm", "qtm"])
move_sets = st.lists(st.sampled_from(TURNS), min_size=1, max_size=7).map(spell)


def then(first: bytes, second: bytes) -> bytes:
    return first.translate(second.ljust(256))


def as_bytes(group, *moves):
    return bytes(group.state(*moves).tolist())


def plain_layers(group, steps, most=3000):
    """Layers from the solved state on, until one has more than `most` states or none is left."""
    turns = [as_bytes(group, step) for step in steps]
    found = [{as_bytes(group)}]
    seen = set(found[0])
    while len(found[-1]) <= most and (new := {then(x, turn) for x in found[-1] for turn in turns} - seen):
        found.append(new)
        seen |= new
    return found


@pytest.mark.parametrize("row", PUBLISHED, ids=lambda row: row["arguments"])
def test_published_orders_and_depths(row):
    words = shlex.split(row["arguments"])
    options = {name.lstrip("-"): value for name, value in zip(words[::2], words[1::2], strict=True)}
    depths = [count for count in map(int, row["depths"].split()) if count < 2 * 10**9]
    whole = sum(depths) == int(row["order"])
    result = cube.explore(**options, depth=None if whole else len(depths) - 1, workers=2)
    assert (result.order, result.depths, result.complete) == (int(row["order"]), depths, whole)


@settings(max_examples=40)
@given(groups, move_sets, metrics)
@example("3x3x3", "U", "qtm")
@example("3x3x3", "U2", "htm")
@example("3x3x3", "U D", "htm")
@example("positions", "U U2 R2", "qtm")
@example("3x3x3", "U2 R2 F2", "qtm")
def test_depths_agree_with_a_plain_search(name, moves, metric):
    group = Group(name, moves)
    expected = [len(layer) for layer in plain_layers(group, group.steps(metric))]
    result = cube.explore(name, moves, metric, len(expected) - 1, workers=1)
    assert result.depths == expected
    assert result.complete == (sum(expected) == result.order)


@settings(max_examples=30)
@given(groups, move_sets)
@example("corners", "U R2")
@example("3x3x3", "U D'")
@example("2x2x2", "U R")
def test_steps_without_their_inverses_agree_with_a_plain_search(name, moves):
    group = Group(name, moves)
    expected = plain_layers(group, group.moves)
    search = layers.Search(group, group.moves, Run(workers=1), remembers=True)
    for _ in expected[1:]:
        search.advance()
    assert [level.states for level in search.levels] == [len(layer) for layer in expected]
    for depth, layer in enumerate(expected):
        assert search.has(depth, np.array(list(min(layer))))


def test_many_workers_and_small_parts_change_nothing(monkeypatch):
    expected = cube.explore(depth=5, workers=1).depths, cube.solve("R2 L2 U2 D2 F2 B2 R2", workers=1).solution
    monkeypatch.setattr(layers, "PART", 50)
    found = cube.explore(depth=5, workers=5).depths, cube.solve("R2 L2 U2 D2 F2 B2 R2", workers=5).solution
    assert found == expected


def test_the_default_is_a_short_search_of_the_whole_cube(monkeypatch):
    monkeypatch.setattr(counting, "EFFORT", 10**6)
    result = cube.explore(workers=1)
    assert (result.depths[:3], len(result.depths), result.ended) == ([1, 18, 243], 8, "finished")
    assert result.share == result.seen / 43_252_003_274_489_856_000


@pytest.mark.parametrize(
    ("moves", "metric", "steps"),
    [
        ("U", "htm", "U U2 U'"),
        ("U' U'", "qtm", "U' U"),
        ("U2 R", "htm", "U2 R R2 R'"),
        ("U2 R", "qtm", "U2 R R'"),
    ],
)
def test_what_counts_as_a_step(moves, metric, steps):
    assert cube.explore(moves=moves, metric=metric, depth=0).steps == steps


@pytest.mark.parametrize(
    ("moves", "order"), [("U D L R F B", 3_674_160), ("D L B", 3_674_160), ("L U", 29_160), ("U D'", 4)]
)
def test_a_2x2x2_always_has_a_fixed_corner(moves, order):
    assert cube.order("2x2x2", moves) == order


def test_turns_are_clockwise():
    up, front, left = (geometry.on_face(face) for face in "UFL")
    assert (up & left)[geometry.move("U", 1)[up & front]].all()


def test_the_school_program():
    result = cube.doubling(3, "positions", "F B' L' R U' D", workers=1)
    assert (result.rounds, result.order) == ([6, 39, 1195, 1_030_349], 9_656_672_256_000)


@settings(max_examples=25)
@given(groups, move_sets)
@example("3x3x3", "U")
@example("3x3x3", "U2")
@example("corners", "U U'")
@example("positions", "U D2 U")
def test_doubling_agrees_with_forming_every_product(name, moves):
    group = Group(name, moves)
    members = {as_bytes(group, move) for move in group.moves}
    sizes = [len(members)]
    while len(members) < 200 and len(sizes) < 7:
        members |= {then(x, y) for x, y in itertools.product(members, repeat=2)}
        sizes.append(len(members))
    assert cube.doubling(len(sizes) - 1, name, moves, workers=1).rounds == sizes


@settings(max_examples=25)
@given(groups, move_sets, metrics, st.data())
def test_solutions_are_shortest(name, moves, metric, data):
    group = Group(name, moves)
    steps = group.steps(metric)
    scramble = data.draw(st.lists(st.sampled_from(steps), max_size=6))
    near = plain_layers(group, steps)
    state = as_bytes(group, *scramble)
    distance = min(
        a + b
        for a, b in itertools.product(range(min(len(near), 4)), repeat=2)
        if any(then(x, state) in near[b] for x in near[a])
    )
    # Four more turns that cancel, so that reading the scramble backwards is never the answer.
    result = cube.solve(spell(scramble + steps[:1] * 4), name, moves, metric, workers=1)
    solution = parse_moves(result.solution)
    assert result.length == distance
    assert set(solution) <= set(steps)
    assert as_bytes(group, *scramble, *solution) == as_bytes(group)


@pytest.mark.parametrize(
    ("scramble", "element_order", "length"),
    [
        ("", 1, 0),
        ("R U R' U'", 6, 4),
        ("R U", 105, 2),
        ("R U2 D' B D'", 1260, 5),
        ("R U' R U R U R U' R' U' R2", 3, 9),
        ("R U R' U' R' F R2 U' R' U' R U R' F'", 2, 11),
        ("R U F2 D' L B2 U' R2 F D2 L' B2 B'", 42, 12),
    ],
)
def test_known_scrambles(scramble, element_order, length):
    result = cube.solve(scramble, workers=1)
    assert (result.element_order, result.length) == (element_order, length)


@settings(max_examples=8)
@given(st.lists(st.sampled_from(TURNS), min_size=20, max_size=30), metrics)
def test_any_2x2x2_is_solved_as_it_is_held(scramble, metric):
    result = cube.solve(spell(scramble), "2x2x2", metric=metric, workers=1)
    end = Group("corners").state(*scramble, *parse_moves(result.solution))
    assert any((end == geometry.without_edges(way_up)).all() for way_up in geometry.isometries(mirrors=False))
    assert result.length <= {"htm": 11, "qtm": 14}[metric]


def test_turning_a_whole_2x2x2_does_not_scramble_it():
    result = cube.solve("R L'", "2x2x2")
    assert (result.solution, result.element_order) == ("", 1)


def test_the_ways_to_end_without_a_solution(monkeypatch):
    outside, too_far = cube.solve("F", moves="U R"), cube.solve("R U F", depth=2)
    assert (outside.solution, outside.at_least, outside.element_order) == (None, None, 4)
    assert (too_far.solution, too_far.at_least, too_far.ended) == (None, 3, "finished")
    monkeypatch.setattr(solving, "EFFORT", 10**5)
    assert cube.solve(LONG_SCRAMBLE).ended == "effort"
    monkeypatch.setattr(memory, "available", lambda: 0)
    assert cube.solve(LONG_SCRAMBLE).ended == "memory"


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (
            functools.partial(cube.explore, depth=10),
            r"depth 10 needs about \d\.\d GB .* 1\.0 GB .* fits is 9",
        ),
        (functools.partial(cube.doubling, 4, "positions"), "round 4 needs about .* fits is round 3"),
    ],
)
def test_a_depth_that_will_not_fit_is_refused(monkeypatch, search, message):
    monkeypatch.setattr(memory, "available", lambda: 10**9)
    with pytest.raises(LimitError, match=message):
        search(workers=2)


@pytest.mark.parametrize(
    ("moves", "metric", "depth"), [(None, "qtm", 9), ("U R F", "htm", 9), ("U R2", "qtm", 99)]
)
def test_the_memory_estimate_holds(moves, metric, depth):
    group = Group(moves=moves)
    search = layers.Search(group, group.steps(metric), Run(workers=1))
    counting._pilot(search, depth)
    estimate = [cost for cost in forecast(search) if cost.depth <= depth][-1].to_count
    tracemalloc.start()
    try:
        assert counting._advance(search, depth) == "finished"
        assert tracemalloc.get_traced_memory()[1] <= estimate
    finally:
        tracemalloc.stop()


def test_memory_that_runs_out_on_the_way_keeps_the_finished_depths(monkeypatch):
    free = iter([10**10])
    monkeypatch.setattr(memory, "available", lambda: next(free, 0))
    result = cube.explore(depth=9, workers=1)
    assert (result.ended, result.depths[-1]) == ("memory", 100_803_036)


@pytest.mark.parametrize(
    ("membership", "folder", "files"),
    [
        ("0::/a/b", "a", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/a/b",
            "memory/a",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_an_enclosing_cgroup_limits_the_memory(monkeypatch, tmp_path, membership, folder, files):
    limit, usage, cache = files
    for place, allowed in ((tmp_path / folder, "5000"), (tmp_path / folder / "b", "max")):
        place.mkdir(parents=True)
        (place / limit).write_text(f"{allowed}\n")
        (place / usage).write_text("3000\n")
        (place / "memory.stat").write_text(f"anon 2500\n{cache} 500\n")
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n{membership}\n")
    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    assert list(memory._cgroup_headroom()) == [2500]


def test_ctrl_c_keeps_the_finished_depths():
    def press(progress):
        if len(progress.levels) > 3:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        cube.explore(depth=9, workers=1, progress=press)
    result = caught.value.result
    assert (result.ended, result.depths[:4], result.complete) == ("interrupted", [1, 18, 243, 3240], False)


@pytest.mark.parametrize(
    "options",
    [{"group": "4x4x4"}, {"metric": "stm"}, {"depth": -1}, {"depth": 2.5}, {"moves": " "}, {"moves": ["U"]}],
)
def test_bad_arguments(options):
    with pytest.raises(InputError):
        cube.explore(**options)
