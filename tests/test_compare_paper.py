"""A race's tables and pictures."""

import csv
import os
import shutil
import subprocess
from dataclasses import replace

import pytest
from made_races import made, run, timed

from cpmagic import InputError, compare

AWKWARD = r"=SUM(A1) [red]|$x^$ 50%_a&b #1 {~} \input <é 幻方>"


def test_names_stay_text(cli, tmp_path):
    race = made(run("a", squares=8, problem=AWKWARD))
    compare.save(race, tmp_path / "race.csv")
    with (tmp_path / "race.csv").open() as stream:
        assert next(csv.DictReader(stream))["problem"] == "'" + AWKWARD
    assert compare.load(tmp_path / "race.csv") == race
    assert AWKWARD in cli("compare", tmp_path / "race.csv", "--runs", "--plot", tmp_path / "race.svg").stdout
    assert r"\[red\]\|\$x^\$" in compare.markdown(race)
    assert r"50\%\_a\&b \#1 \{\textasciitilde{}\} \textbackslash{}input" in compare.latex(race)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_alone_and_inside_a_paper(tmp_path):
    every_sign = "".join(map(chr, range(33, 0x180)))
    race = made(*timed(AWKWARD, 1, 2, 3), *timed("[1]", 2, 3, 5), run("*" + every_sign, "timeout", squares=0))
    (tmp_path / "race.tex").write_text(compare.latex(race, every_run=True))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\begin{document}\input{race}\typeout{the paper goes on}\end{document}"
    )
    for name in ("race", "paper"):
        command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", name]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout[-2000:]
    assert b"the paper goes on" in done.stdout


@pytest.mark.parametrize(
    ("problems", "kind", "label"),
    [
        (["order 3"], None, "further left is better"),
        (["order 3", "order 4"], None, "breaks off"),
        (["x", "y"], None, "problems solved"),
        (["x", "y"], "scatter", "CPU time of a"),
        (["x", "y"], "bars", "a hollow dot did not finish"),
    ],
)
def test_the_picture_suits_the_race(problems, kind, label):
    runs = [run("a", "found", problem=name, order=order) for order, name in enumerate(problems, 3)]
    failures = [replace(each, strategy="b", status="timeout") for each in runs]
    (axes,) = compare.plot(made(*runs, *failures, task="solve"), kind=kind).axes
    assert label in axes.get_xlabel() and not axes.patches


def test_a_scatter_plot_has_a_point_for_each_pair_of_runs():
    race = made(*timed("a", 1, 2), *timed("b", 3, 5), *timed("c", 8, 9))
    (axes,) = compare.plot(race.only("a", "c"), kind="scatter").axes
    assert axes.lines[-1].get_xydata().tolist() == [[1, 8], [2, 9]]
    with pytest.raises(InputError, match="two strategies"):
        compare.plot(race.only("a"), kind="scatter")


def test_a_closed_pipe_leaves_the_files_written(spawn, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    files = "-o", tmp_path / "race.tex", "--plot", tmp_path / "race.svg"
    process = spawn(
        "compare", 3, "--strategy", "construct", "--seeds", 1, *files, stdout=writing, stderr=writing
    )
    os.close(writing)
    assert process.wait() == 0
    assert (
        "construct" in (tmp_path / "race.tex").read_text() and "</svg>" in (tmp_path / "race.svg").read_text()
    )
