import json
import os
import signal
import subprocess
import sys

import pytest

from cpmagic.cube.group import Group
from cpmagic.cube.layers import Search
from cpmagic.support.run import Run


def test_json(cli):
    done = cli("cube", "--depth", 2, "--json")
    fields = json.loads(done.stdout)
    assert done.returncode == 0
    assert fields["order"] == 43_252_003_274_489_856_000
    assert (fields["depths"], fields["complete"]) == ([1, 18, 243], False)


def test_table_of_a_finished_group(cli):
    done = cli("cube", "--group", "2x2x2", "--depth", 50)
    assert ["9", "1,887,748", "2.170", "3,047,716"] in [line.split()[:4] for line in done.stdout.splitlines()]
    assert "the whole group. Its diameter is 11" in done.stdout


def test_doubling(cli):
    arguments = "cube", "--group", "positions", "--moves", "F B' L' R U' D", "--doubling", 2
    assert json.loads(cli(*arguments, "--json").stdout)["rounds"] == [6, 39, 1195]
    assert "1,195" in cli(*arguments).stdout


def test_scramble(cli):
    fields = json.loads(cli("cube", "--scramble", "R U R' U'", "--json").stdout)
    assert (fields["element_order"], fields["solution"]) == (6, "U R U' R'")
    assert "(length 2): R R\n" in cli("cube", "--scramble", "R2", "--metric", "qtm").stdout.replace("'", "")


@pytest.mark.parametrize(
    ("options", "answer"), [(("--moves", "U R"), "cannot reach"), (("--depth", 1), "shorter than 2")]
)
def test_no_solution_is_a_no(cli, options, answer):
    done = cli("cube", "--scramble", "F U", *options)
    assert done.returncode == 1
    assert answer in done.stdout


@pytest.mark.parametrize("options", [("--depth", 3), ("--doubling", 1)])
def test_plot(cli, tmp_path, options):
    assert cli("cube", *options, "--plot", tmp_path / "growth.svg").returncode == 0
    assert "<svg" in (tmp_path / "growth.svg").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--moves", "U Q"), '"Q"'),
        (("--scramble", "R U3"), '"U3"'),
        (("--group", "corner"), "did you mean corners"),
        (("--depth", 20), "the deepest that fits is"),
        (("--depth", -1), "depth"),
        (("--doubling", 10**6), "limit"),
        (("--doubling", 1, "--depth", 1), "--doubling"),
        (("--plot", "growth.txt"), "picture format"),
        (("--plot", "growth.png", "--scramble", "R"), "--plot"),
    ],
)
def test_bad_input(cli, options, cause):
    done = cli("cube", *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr.splitlines()[-1]


def test_a_time_limit_keeps_the_finished_depths(cli):
    done = cli("cube", "--depth", 9, "--time-limit", 0.2, "--workers", 1, "--json")
    depths = json.loads(done.stdout)["depths"]
    assert done.returncode == 3
    assert depths[:4] == [1, 18, 243, 3240][: len(depths)]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a terminal")
def test_the_table_grows_on_a_terminal_and_ctrl_c_keeps_it(spawn):
    screen, terminal = os.openpty()
    arguments = "cube", "--depth", 9, "--workers", 1, "--json"
    process = spawn(
        *arguments,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "LINES": "40"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    os.close(terminal)
    with os.fdopen(screen, "rb") as drawn:
        assert any(b"43,239" in line for line in drawn)
        process.send_signal(signal.SIGINT)
        assert any(b"Interrupted" in line for line in drawn)
        output, _ = process.communicate()
    assert process.returncode == 130
    assert json.loads(output)["depths"][:5] == [1, 18, 243, 3240, 43239]


def test_help_loads_no_heavy_library():
    script = (
        "import sys, cpmagic.cli.cube, cpmagic.cube; print({'numba', 'sympy', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_stored_states_and_their_bytes_grow_beside_the_nodes_of_a_square(cli):
    arguments = "cube", "--depth", 8, "--square", 3
    fields = json.loads(cli(*arguments, "--json").stdout)
    assert fields["square_nodes_exact"] and fields["stored_bytes"] == [
        10 * stored for stored in fields["stored"]
    ]
    assert all(
        states / 96 <= stored <= states
        for states, stored in zip(fields["depths"], fields["stored"], strict=True)
    )
    assert len(fields["square_nodes"]) == 10 and fields["square_nodes"][-1] == 1  # the one class of order 3
    rows = [line.split() for line in cli(*arguments).stdout.splitlines()]
    assert ["9", "1"] in rows and any(f"({fields['stored'][8]:,})" in row for row in rows)


def test_stored_states_are_what_the_search_holds():
    group = Group("corners", None)
    search = Search(group, group.steps("htm"), Run(workers=1))
    for _ in range(3):
        search.advance()
        assert search.levels[-1].stored_bytes == search.layers[-1].states.nbytes > 0
