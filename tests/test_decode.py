"""Solvers' answers read back: every form, and every way to be wrong."""

import gzip
import json
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pysat.formula import CNF
from pysat.solvers import Solver

import cpmagic
from cpmagic import InputError, Problem
from cpmagic.formulas.drat import proof_text

DATA = Path(__file__).parent / "data"

# Written by version 0.1.0, for order 3 with 2 and 7 given in the first row. Never write it again:
# it shows that files which users already hold can still be read.
FORMULA = DATA / "format-1.cnf"
SQUARE = [[2, 7, 6], [9, 5, 1], [4, 3, 8]]


def model_of(clauses):
    with Solver(bootstrap_with=clauses) as solver:
        assert solver.solve()
        return solver.get_model()


def words(literals):
    return " ".join(map(str, literals))


MODEL = model_of(CNF(from_file=FORMULA).clauses)
COMPETITION = f"c a log\ns SATISFIABLE\nv {words(MODEL[:50])}\nc between\nv {words(MODEL[50:])}\nv 0\nc bye\n"
MINISAT = f"SAT\n{words(MODEL)} 0\n"


@pytest.fixture
def answer(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "answer").write_bytes(text.encode(encoding))
        return tmp_path / "answer"

    return write


@pytest.mark.parametrize(
    "text",
    [
        COMPETITION,
        COMPETITION.replace("\n", "\r\n"),
        MINISAT,
        f"{words(MODEL)} 0",
        "\n".join(map(str, MODEL)),
        str(MODEL),
        words(literal for literal in MODEL if literal > 0),
        words(literal for literal in MODEL[:81] if literal > 0),
        f"s SATISFIABLE\nv {words(MODEL[:81])} 0\n",
    ],
    ids=range(9),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_forms_of_a_model(answer, text, encoding):
    assert cpmagic.decode(FORMULA, answer(text, encoding)).square.tolist() == SQUARE


@pytest.mark.parametrize(
    ("text", "code", "status"),
    [
        (MINISAT, 0, "found"),
        ("c x\ns UNSATISFIABLE\n", 1, "impossible"),
        ("UNSAT\n", 1, "impossible"),
        ("s UNKNOWN\n", 3, "stopped"),
        ("c UNKNOWN\nc exit 0\n", 3, "stopped"),
        ("s INDETERMINATE\n", 3, "stopped"),
        ("INDET\n", 3, "stopped"),
    ],
    ids=range(7),
)
def test_exit_codes(cli, answer, text, code, status):
    done = cli("decode", FORMULA, answer(text), "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (code, status)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty or truncated"),
        ("s SATISFIABLE\n", "truncated"),
        ("SAT\n0\n", "no model"),
        (COMPETITION[:300], "truncated"),
        (f"s SATISFIABLE\nv {words(MODEL[:20])} -", "truncated"),
        (COMPETITION.replace(f"v {words(MODEL[:50])}", ""), "truncated"),
        (words(MODEL[:-30]), "truncated"),
        (words(MODEL[:40]), "truncated"),
        (words([*MODEL, len(MODEL) + 1, 0]), "another formula"),
        (words(model_of(cpmagic.to_cnf(Problem(3, givens={(0, 0): 8})).clauses)), "another formula"),
        ("c found 'p cnf 5 6' header\ns UNSATISFIABLE\n", "another formula"),
        (words([*MODEL[:-1], -MODEL[-1], *MODEL[-1:], 0]), "both true and false"),
        (COMPETITION + COMPETITION[:300], "model 2 of the answer is truncated"),
        (f"s UNSATISFIABLE\nv {words(MODEL)} 0", "has a model"),
        ("1 2 three 0", '"three" is not a literal'),
        (f"1 {10**30} 0", "is not a literal"),
        (FORMULA.read_text(), "give the formula first"),
    ],
    ids=range(17),
)
def test_bad_answers(cli, answer, text, message):
    done = cli("decode", FORMULA, answer(text))
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: text[text.index("p cnf") :], "comments say what the variables mean"),
        (lambda text: text.replace("format 1", "format 3"), "a later release"),
        (lambda text: text.replace("cells [1,", "cells [2,"), "variable map"),
        (lambda text: text.replace('"order":3', '"order":'), "problem. is missing or damaged"),
        (lambda text: text.replace("[1,1,2]", "[1,1,4]"), "does not solve the problem"),
        (lambda text: text + "1 0\n", "more clauses"),
        (lambda text: text.replace("p cnf", "p wcnf"), "needs a .p cnf. line"),
    ],
)
def test_bad_formulas(tmp_path, answer, change, message):
    (tmp_path / "changed.cnf").write_text(change(FORMULA.read_text()))
    with pytest.raises(InputError, match=message):
        cpmagic.decode(tmp_path / "changed.cnf", answer(MINISAT))


def test_a_formula_compressed_and_laid_out_otherwise(tmp_path, answer):
    top, clauses = FORMULA.read_text().split("\nc p show")
    text = top + "\n" + clauses.partition("\n")[2].replace(" 0\n", "\n0\nc a remark\n\n")
    packed = gzip.compress(("\ufeff" + text.replace("\n", "\r\n")).encode())
    (tmp_path / "f.gz").write_bytes(packed)
    assert cpmagic.decode(tmp_path / "f.gz", answer(MINISAT)).square.tolist() == SQUARE
    (tmp_path / "f.gz").write_bytes(packed[:-200])
    with pytest.raises(InputError, match="truncated or damaged"):
        cpmagic.decode(tmp_path / "f.gz", answer(MINISAT))


def test_an_answer_through_a_pipe(spawn):
    process = spawn("decode", FORMULA, "-", stdin=subprocess.PIPE)
    assert process.communicate(COMPETITION)[0].split() == [str(n) for row in SQUARE for n in row]


def test_no_model_of_a_part_speaks_for_that_part_alone(tmp_path, answer):
    files = cpmagic.export(3, tmp_path / "parts", parts=2).files
    assert "part 2 of 2" in cpmagic.decode(files[1], answer("UNSAT")).reason


@pytest.mark.parametrize("program", ["cadical", "minisat", "cryptominisat5"])
@pytest.mark.parametrize(
    ("options", "code"), [([5, "--given", "2,3=7"], 0), ([3, "--kind", "pandiagonal"], 1)]
)
def test_outside_solvers(cli, tmp_path, program, options, code):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    formula, result = tmp_path / "square.cnf", tmp_path / "result"
    cli("export", *options, "-o", formula)
    if program == "minisat":
        subprocess.run([program, formula, result], capture_output=True)
    else:
        result.write_bytes(subprocess.run([program, formula], capture_output=True).stdout)
    done = cli("decode", formula, result, "--json")
    assert done.returncode == code
    if code == 0:
        square = json.loads(done.stdout)["square"]
        assert square[1][2] == 7 and "normal" in cpmagic.check(square).kinds


PIECES = ["0", "-", " ", "\n", "c ", "v ", "9" * 20, "[", "{", '"', "null", "1e9", "-1", "\0", "٣", "UNSAT\n"]
edits = st.lists(
    st.tuples(st.integers(0, 1100), st.integers(0, 12), st.sampled_from(["", *PIECES])), max_size=3
)


def edited(text, changes):
    for start, length, piece in changes:
        text = text[:start] + piece + text[start + length :]
    return text


@settings(max_examples=200)
@given(edits, edits, st.sampled_from([COMPETITION, MINISAT, words(MODEL)]))
def test_damage_never_gives_a_wrong_square(tmp_path_factory, in_formula, in_answer, text):
    formula, answer = (tmp_path_factory.getbasetemp() / name for name in ("damaged.cnf", "damaged.out"))
    formula.write_text(edited(FORMULA.read_text(), in_formula), "utf-8")
    answer.write_text(edited(text, in_answer), "utf-8")
    with suppress(InputError):
        square = cpmagic.decode(formula, answer).square
        assert square is None or square.tolist() == SQUARE


def test_unsatisfiable_must_be_said_of_this_whole_formula(tmp_path, answer):
    size = cpmagic.export(Problem(3, ["pandiagonal"]), formula := tmp_path / "f.cnf")
    log = "c -- header says num vars:    {}\nc -- header says num clauses:    {}\ns UNSATISFIABLE\n"
    unsatisfiable = answer(log.format(size.variables, size.constraints))
    assert cpmagic.decode(formula, unsatisfiable).status == "impossible"
    with pytest.raises(InputError, match="another formula"):
        cpmagic.decode(FORMULA, unsatisfiable)
    formula.write_bytes(formula.read_bytes()[:-500])
    with pytest.raises(InputError, match="truncated"):
        cpmagic.decode(formula, unsatisfiable)


def test_a_compressed_answer(tmp_path):
    (path := tmp_path / "answer.gz").write_bytes(gzip.compress(COMPETITION.encode()))
    assert cpmagic.decode(FORMULA, path).square.tolist() == SQUARE
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"answer\.gz: the compressed file is truncated"):
        cpmagic.decode(FORMULA, path)


def test_what_the_released_version_exported_still_decodes():
    result = cpmagic.decode(DATA / "released" / "puzzle.cnf", DATA / "released" / "puzzle.log")
    assert result.status == "found" and cpmagic.check(result.square, result.problem).magic


def test_every_model_of_an_enumeration_is_checked(tmp_path, answer):
    problem = Problem(3, ["semi-magic"])
    cnf, models = cpmagic.to_cnf(problem), []
    cpmagic.export(problem, formula := tmp_path / "f.cnf")
    with Solver(bootstrap_with=cnf.clauses) as solver:
        while solver.solve():
            models.append(solver.get_model())
            solver.add_clause(cnf.blocking_clause(models[-1]))

    def log():
        return answer(
            "".join(f"s SATISFIABLE\nv {words(model)} 0\n" for model in models) + "s UNSATISFIABLE\n"
        )

    models.append(list(models[0]))
    result = cpmagic.decode(formula, log())
    assert result.decoded == 72 and {tuple(s.ravel()) for s in result.squares} == oracle.all_squares(problem)
    models[69] = [*models[69][:81], *(-literal for literal in models[69][81:])]
    with pytest.raises(InputError, match=r"model 70 of the answer .* breaks a clause"):
        cpmagic.decode(formula, log())


def test_several_squares_on_the_command_line(cli):
    files = DATA / "cases" / "three.cnf", DATA / "cases" / "all-models.log"
    assert len(json.loads(cli("decode", *files, "--json").stdout)["squares"]) == 8
    assert len(cli("decode", *files).stdout.split("\n\n")) == 8


def test_pseudo_boolean_answers(tmp_path, answer):
    cpmagic.export(3, formula := tmp_path / "f.opb")
    line = "v " + words(MODEL[:81]).replace("-", "~").replace(" ", " x").replace("x~", "-x").replace(
        "~", "-x"
    )
    assert cpmagic.decode(formula, answer(f"{line}\n{line}\ns OPTIMUM FOUND\n")).square.tolist() == SQUARE
    assert cpmagic.decode(formula, answer("s UNSATISFIABLE\n")).status == "impossible"
    with pytest.raises(InputError, match="puts 0 numbers"):
        cpmagic.decode(formula, answer(line[:200]))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("2 7 6\n9 5 1\n4 3 8\n% time elapsed: 0.1 s\n----------\n==========\n", "found"),
        ("x = \n[| 2, 7, 6\n | 9, 5, 1\n | 4, 3, 8\n |];\n----------\n", "found"),
        ("x = array2d(1..3, 1..3, [2, 7, 6, 9, 5, 1, 4, 3, 8]);\n----------\n", "found"),
        ('{\n  "x" : [[2, 7, 6], [9, 5, 1], [4, 3, 8]]\n}\n----------\n', "found"),
        ("Warning: count.mzn overrides\n  in line 3\n\n2 7 6\n9 5 1\n4 3 8\n----------\n", "found"),
        ("=====UNSATISFIABLE=====\n", "impossible"),
        ("=====UNKNOWN=====\n", "stopped"),
        ("=====ERROR=====\n", "neither a solution nor a verdict"),
        ("2 7 6\n9 5 1\n", "6 of 9 cells"),
        ("1 2 3\n4 5 6\n7 8 9\n----------\n", "does not solve"),
    ],
    ids=range(10),
)
def test_minizinc_answers(cli, tmp_path, answer, text, status):
    cpmagic.export(3, tmp_path / "f.mzn")
    done = cli("decode", tmp_path / "f.mzn", answer(text), "--json")
    if done.returncode == 2:
        assert status in done.stderr
    else:
        result = json.loads(done.stdout)
        assert (result["status"], result["square"]) == (status, SQUARE if status == "found" else None)


def test_decimals_are_decoded_as_decimals(cli, tmp_path, answer):
    cpmagic.export(Problem(3, numbers="0.1,0.2,...,0.9"), tmp_path / "f.mzn")
    assert cli("decode", tmp_path / "f.mzn", answer("2 7 6 9 5 1 4 3 8")).stdout.startswith("0.2 0.7 0.6")


@pytest.mark.skipif(not shutil.which("cadical"), reason="needs CaDiCaL")
@pytest.mark.parametrize("flags", [[], ["--no-binary"]])
def test_a_proof_from_cadical_is_accepted_and_a_tampered_one_refused(cli, tmp_path, flags):
    formula, log, proof = (tmp_path / name for name in ("f.cnf", "f.log", "f.drat"))
    cpmagic.export(Problem(3, where="r2c2 != 5"), formula, shuffle=1)
    log.write_bytes(subprocess.run(["cadical", *flags, formula, proof], capture_output=True).stdout)
    done = cli("decode", formula, log, "--proof", proof, "--json")
    assert done.returncode == 1 and json.loads(done.stdout)["proved"]
    steps = proof.read_bytes()
    for tampered in (steps[: len(steps) // 10], b"0\n", b"a\0", b"", b"\1\2\0", b"s VERIFIED\n"):
        proof.write_bytes(tampered)
        done = cli("decode", formula, log, "--proof", proof)
        assert (done.returncode, done.stdout) == (2, "") and "proof" in done.stderr


def test_binary_proofs_as_text():
    assert "".join(proof_text(b"d\x7f\x83\x80\x01\0a\x82\x02\x03\0a\0")) == "d -63 -8193 0\n129 -1 0\n0\n"
    for damaged in (b"a\2\0a\xc7\0", b"a\xff\xff\xff\xff\xff\1\0", b"a\0a\2"):
        with pytest.raises(InputError, match=r"damaged|truncated"):
            list(proof_text(damaged))
