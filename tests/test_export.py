"""Exported files, in the hands of other solvers."""

import bz2
import gzip
import hashlib
import io
import json
import logging
import lzma
import re
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pysat.formula import CNF
from pysat.solvers import Solver

import cpmagic
from cpmagic import ExtraSum, Problem
from cpmagic.formats.load import load_model


def exported(problem, **options):
    stream = io.BytesIO()
    cpmagic.export(problem, stream, **options)
    return stream.getvalue().decode()


def facts(text):
    return {
        key: json.loads(value) for key, value in re.findall(r"^\S cpmagic (\S+) (.*)", text, re.MULTILINE)
    }


def squares_in(text):
    """The projected models, found with nothing but what the file says."""
    known, found = facts(text), []
    values = known["values"]
    table = known.get("variables") or [range(first, first + len(values)) for first in known["cells"]]
    shown = set(map(int, " ".join(re.findall(r"^c p show (.*) 0$", text, re.MULTILINE)).split()))
    with Solver(name="minisat22", bootstrap_with=CNF(from_string=text).clauses) as solver:
        while solver.solve():
            true = shown.intersection(solver.get_model())
            found.append(
                tuple(values[k] for row in table for k, variable in enumerate(row) if variable in true)
            )
            solver.add_clause([-literal for literal in true])
    return found


def test_the_header_is_exact_and_the_bytes_repeat(cli, spawn):
    done = cli("export", 4, "--given", "1,1=1")
    lines = [line for line in done.stdout.splitlines() if not line.startswith("c")]
    variables, clauses = map(int, lines[0].split()[2:])
    assert len(lines) == clauses + 1 and all(re.fullmatch(r"(-?[1-9]\d* )+0", line) for line in lines[1:])
    assert max(abs(int(word)) for line in lines[1:] for word in line.split()) == variables
    assert f"{variables:,} variables and {clauses:,} clauses" in done.stderr
    assert spawn("export", 4, "--given", "1,1=1").communicate()[0] == done.stdout


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".xz", lzma), (".bz2", bz2)])
def test_compression_goes_by_extension(cli, tmp_path, suffix, module):
    one, other = tmp_path / f"one.cnf{suffix}", tmp_path / f"other.cnf{suffix}"
    report = json.loads(cli("export", 3, "-o", one, "--json").stdout)
    cli("export", 3, "-o", other)
    text = module.decompress(one.read_bytes()).decode()
    assert one.read_bytes() == other.read_bytes() and text == exported(3)
    assert f"p cnf {report['variables']} {report['clauses']}\n" in text


@pytest.mark.parametrize(("symmetry", "models"), [("none", 72), ("dihedral", 9), ("full", 1)])
def test_the_header_says_how_models_relate_to_squares(symmetry, models):
    text = exported(Problem(3, ["semi-magic"]), symmetry=symmetry)
    assert (len(squares_in(text)), facts(text)["squares-per-model"]) == (models, 72 // models)


def test_no_factor_is_claimed_where_numbers_repeat():
    text = exported(Problem(3, sum=15, repeats=True), symmetry="full")
    assert facts(text)["squares-per-model"] is None and "does not count the squares" in text


@pytest.mark.parametrize("format", ["dimacs", "opb", "minizinc", "cpsat-text"])
def test_users_text_stays_in_its_comment(format):
    problem = Problem(3, sums=[ExtraSum(((1, 1),), 5, name="é\r\nBREAK 0\u2028BREAK")])
    assert not any(line.startswith("BREAK") for line in exported(problem, format=format).splitlines())


@settings(max_examples=30)
@given(oracle.problems(), st.integers(1, 7), st.sampled_from(["none", "none", "dihedral", "full"]))
def test_parts_are_disjoint_and_miss_nothing(tmp_path_factory, problem, parts, symmetry):
    done = cpmagic.export(problem, tmp_path_factory.mktemp("parts"), symmetry=symmetry, parts=parts)
    found = [square for path in done.files for square in squares_in(path.read_text())]
    squares = oracle.all_squares(problem)
    assert len(found) == len(set(found)) and set(found) <= squares and 1 <= len(done.files) <= parts
    if done.squares_per_model:
        assert len(found) * done.squares_per_model == len(squares)


def test_parts_come_in_the_number_asked_and_spare_other_files(cli, tmp_path):
    folder, arguments = tmp_path / "parts", ["export", 4, "--kind", "pandiagonal", "--symmetry", "dihedral"]
    assert cli(*arguments, "--parts", 10, "-o", folder).returncode == 0
    files = sorted(folder.iterdir())
    assert [file.name for file in files] == [f"part-{k:02}.cnf" for k in range(1, 11)]
    assert sum(len(squares_in(file.read_text())) for file in files) == 48
    again = cli(*arguments, "--parts", 2, "-o", folder)
    assert again.returncode == 2 and "new or empty" in again.stderr and sorted(folder.iterdir()) == files


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([14, "--encoding", "order"], "radix encoding would fit"),
        ([4000], "in every encoding"),
        ([4000, "--format", "minizinc"], "limit of 100"),
        ([3, "--encoding", "ordre"], "did you mean order"),
        ([3, "--amo", "none"], "unknown at-most-one"),
        ([3, "--symmetry", "some"], "unknown symmetry"),
        ([3, "--format", "lp"], "unknown format"),
        ([3, "--format", "opb", "--encoding", "order"], "DIMACS only"),
        ([3, "--parts", 0], "1 or more"),
        ([3, "--parts", 10**9], "limit"),
    ],
)
def test_a_refusal_leaves_the_file_as_it_was(cli, tmp_path, arguments, message):
    kept = tmp_path / "kept.cnf"
    kept.write_text("mine")
    done = cli("export", *arguments, "-o", kept)
    assert done.returncode == 2 and message in done.stderr and kept.read_text() == "mine"


def opb_squares(text):
    """The solutions of an OPB file, by CP-SAT."""
    from ortools.sat.python import cp_model

    variables, count = map(int, re.match(r"\* #variable= (\d+) #constraint= (\d+) ", text).groups())
    constraints = [line for line in text.splitlines() if not line.startswith("*")]
    sizes = (
        sum(abs(int(word)) for word in line.split()[:-1] if word[0] not in "x>=") for line in constraints
    )
    equations = sum(" = " in line for line in constraints)
    assert len(constraints) == count and f" #equal= {equations} intsize= {max(sizes).bit_length()}\n" in text
    model = cp_model.CpModel()
    x = [model.new_bool_var("") for _ in range(variables)]
    for line in constraints:
        terms, relation, bound = re.fullmatch(r"((?:[+-]\d+ x\d+ )+)(>?=) (-?\d+) ;", line).groups()
        left = sum(int(weight) * x[int(v) - 1] for weight, v in re.findall(r"(\S+) x(\d+)", terms))
        model.add(left == int(bound) if relation == "=" else left >= int(bound))
    values = facts(text)["values"]
    cells = len(values) * len(facts(text)["cells"])
    return {tuple(values[i % len(values)] for i in np.flatnonzero(x[:cells])) for x in cpsat_solutions(model)}


def cpsat_solutions(model):
    from ortools.sat.python import cp_model

    found, solver = [], cp_model.CpSolver()

    class Collect(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            found.append(tuple(self.response_proto.solution))

    solver.parameters.merge_text_format(
        "enumerate_all_solutions:true num_workers:1 catch_sigint_signal:false"
    )
    assert solver.solve(model, Collect()) in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return found


VARIED = [
    Problem(1),
    Problem(3),
    Problem(3, sum=16),
    Problem(3, ["associative"], numbers="-3..4,6,7,8,9", givens={(1, 1): 1}),
    Problem(3, ["semi-magic"], numbers="1..3,1..3,1..4", givens={(0, 0): 1}),
    Problem(3, ["semi-magic", "bimagic"], numbers="-1..1", repeats=True, sum=0),
    Problem(3, ["semi-magic"], where=["r1c1 < r1c2", "r2c2 != 2*r3c3", "r3c1 in odd"]),
    Problem(3, ["multiplicative"], numbers="1,2,3,4,6,9,12,18,36"),
    Problem(2, ["free"], numbers="1..5", where=["r1c1 + r2c2 = 7"]),
]


@pytest.mark.parametrize("problem", VARIED, ids=str)
def test_opb(problem):
    assert opb_squares(exported(problem, format="opb")) == oracle.all_squares(problem)


def test_opb_with_symmetry_broken():
    assert opb_squares(exported(3, format="opb", symmetry="dihedral")) == oracle.least_of_classes(Problem(3))


@pytest.mark.skipif(not shutil.which("minizinc"), reason="needs MiniZinc")
@pytest.mark.parametrize(
    ("problem", "symmetry"), [*((p, "none") for p in VARIED), (Problem(3), "dihedral")], ids=str
)
def test_minizinc(tmp_path, problem, symmetry):
    cpmagic.export(problem, tmp_path / "model.mzn", symmetry=symmetry)
    command = ["minizinc", "--solver", "gecode", "-a", tmp_path / "model.mzn"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = {tuple(map(int, grid.split())) for grid in printed.split("----------")[:-1]}
    assert found == (oracle.all_squares if symmetry == "none" else oracle.least_of_classes)(problem)


def test_cpsat_model_as_text_and_binary(tmp_path):
    from google.protobuf import text_format
    from ortools.sat import cp_model_pb2
    from ortools.sat.python import cp_model

    for name in ("model.pb", "model.pbtxt"):
        cpmagic.export(3, tmp_path / name)
    text, model = (tmp_path / "model.pbtxt").read_text(), cp_model.CpModel()
    binary = cp_model_pb2.CpModelProto.FromString((tmp_path / "model.pb").read_bytes())
    assert text_format.Parse(text, cp_model_pb2.CpModelProto()) == binary
    assert model.proto.parse_text_format(text)
    assert {solution[:9] for solution in cpsat_solutions(model)} == oracle.all_squares(Problem(3))


@pytest.mark.parametrize("name", ["a.smt2", "a.lp", "a.FZN", "a.proto", "a.mps.gz", "a.wcnf"])
def test_another_formats_extension_needs_a_format(cli, tmp_path, name):
    done = cli("export", 3, "-o", tmp_path / name)
    assert done.returncode == 2 and "--format" in done.stderr and not (tmp_path / name).exists()
    done = cli("export", 3, "-o", tmp_path / name, "--format", "dimacs")
    assert done.returncode == 0 and "(dimacs, order encoding)" in done.stderr


@pytest.mark.parametrize(("numbers", "noted"), [("1..9", False), ("1000000001..1000000009", True)])
def test_minizinc_past_32_bits_gets_a_note(cli, numbers, noted):
    assert ("Gecode" in cli("export", 3, "--numbers", numbers, "--format", "minizinc").stderr) == noted


def test_an_order_will_do_for_a_problem():
    assert exported(3) == exported(Problem(3))
    assert cpmagic.to_cnf(3).clauses == cpmagic.to_cnf(Problem(3)).clauses


def test_no_comment_is_long_or_follows_the_header():
    """Sat4j refuses any comment below the header. drat-trim takes the first word "cnf" for it."""
    text = exported(11, title="a cnf 1 1")
    top, _, clauses = text.partition("\np cnf ")
    assert "c" not in clauses and max(map(len, top.splitlines())) < 2**16 and "cnf" not in top.split()
    shown = " ".join(re.findall(r"^c p show (.*) 0$", top, re.MULTILINE))
    assert shown.split() == [str(k + 1) for k in range(11**4)] and facts(top)["title"] == "a cnf 1 1"


def test_a_shuffled_formula_has_the_same_squares_and_decodes(tmp_path):
    plain, text = exported(3), exported(3, shuffle=1)
    assert text == exported(3, shuffle=1) != exported(3, shuffle=2)
    assert (facts(plain)["format"], facts(text)["format"]) == (1, 2)
    before, after = ([len(clause) for clause in CNF(from_string=each).clauses] for each in (plain, text))
    assert before != after and sorted(before) == sorted(after)
    assert sorted(squares_in(text)) == sorted(squares_in(plain))
    with Solver(bootstrap_with=CNF(from_string=text).clauses) as solver:
        solver.solve()
        (tmp_path / "answer").write_text(str(solver.get_model()))
    (tmp_path / "f.cnf").write_text(text)
    assert tuple(cpmagic.decode(tmp_path / "f.cnf", tmp_path / "answer").square.flat) in squares_in(plain)


@pytest.mark.parametrize("name", ["f.cnf", "f.cnf.xz", "f.opb", "f.mzn", "f.pbtxt"])
def test_an_exported_file_is_a_problem(cli, tmp_path, name):
    cli("export", "durer", "-o", tmp_path / name)
    model, original = load_model(tmp_path / name), load_model("durer")
    assert (model.problem, model.title) == (original.problem, original.title)


@pytest.mark.parametrize(
    ("arguments", "plain"),
    [([3, "--sum", 16], True), ([4, "--given", "1,1=1", "--given", "2,3=1"], True), ([4], False)],
)
def test_a_plain_contradiction_is_named(cli, arguments, plain):
    assert ("plain contradiction" in cli("export", *arguments).stderr) == plain


def test_a_folder_gets_a_manifest(cli, tmp_path):
    models, formulas = tmp_path / "models", tmp_path / "formulas"
    models.mkdir()
    (models / "a10.toml").write_text('title = "Ten"\norder = 3\n[expected]\nsquares = 8\n')
    (models / "a2.txt").write_text("2 . .\n. . .\n. . .\n")
    assert cli("export", models, "-o", formulas, "--shuffle", 3).returncode == 0
    entries = json.loads((formulas / "manifest.json").read_text())["formulas"]
    assert [(entry["file"], entry["expected"]) for entry in entries] == [
        ("a2.cnf", None),
        ("a10.cnf", "found"),
    ]
    for entry in entries:
        content = (formulas / entry["file"]).read_bytes()
        assert entry["sha256"] == hashlib.sha256(content).hexdigest()
        assert f"p cnf {entry['variables']} {entry['clauses']}\n".encode() in content
    assert cli("export", models, "-o", models).returncode == 2 and len(list(models.iterdir())) == 2


def test_the_input_is_never_the_output(cli, tmp_path):
    (puzzle := tmp_path / "puzzle.txt").write_text("2 . .\n. . .\n. . .\n")
    assert cli("export", puzzle, "-o", puzzle).returncode == 2 and puzzle.read_text().startswith("2 .")


@pytest.mark.parametrize("format", ["dimacs", "opb", "minizinc", "cpsat-text"])
def test_only_what_is_new_raises_the_format(cli, format):
    def format_of(*arguments):
        return facts(cli("export", 3, "--format", format, *arguments).stdout)["format"]

    assert format_of("--kind", "associative", "--numbers", "odd:1..17") == 1
    for new in (["--where", "r1c1 < 4"], ["--kind", "free"], ["--numbers", "0.5,1,...,4.5"]):
        assert format_of(*new) == 2
    done = cli("export", 3, "--numbers", "primes", "--format", format)
    assert done.returncode == 2 and "finite" in done.stderr


def test_an_objective_is_left_out_and_that_is_said(caplog):
    logging.getLogger("cpmagic").addHandler(caplog.handler)
    with caplog.at_level(logging.INFO, "cpmagic"):
        assert exported(Problem(3, minimize="r1c1")) == exported(3)
    logging.getLogger("cpmagic").removeHandler(caplog.handler)
    assert "objective" in caplog.text


def test_fractions_come_back_as_they_were_written(cli, tmp_path):
    problem = Problem(3, numbers="0.1,0.2,...,0.9", givens={(0, 0): "0.2", (0, 1): "0.7"})
    cnf = cpmagic.to_cnf(problem)
    with Solver(bootstrap_with=cnf.clauses) as solver:
        assert solver.solve([cnf.variable(1, 1, "0.5")])
        assert cnf.decode(solver.get_model())[0, 2] == Fraction(3, 5)
        answers = {"f.cnf": str(solver.get_model()), "f.opb": str(solver.get_model()[:81])}
    for name, text in (answers | {"f.mzn": "2 7 6\n9 5 1\n4 3 8\n----------\n"}).items():
        cpmagic.export(problem, tmp_path / name)
        (tmp_path / "answer").write_text(text)
        assert cli("decode", tmp_path / name, tmp_path / "answer").stdout.split()[:3] == ["0.2", "0.7", "0.6"]
