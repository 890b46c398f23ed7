"""Fuzz every parser: `python scripts/fuzz.py [--seconds S] [--seed N] [TARGET...]`.

Valid samples are mutated at random. A parser must return, or raise one of cpmagic's own errors with a
message of one line, and do either quickly. Inputs that break this are printed, and the exit code is 1.
"""

import argparse
import io
import logging
import random
import sys
import tempfile
import time
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import cpmagic
from cpmagic import compare
from cpmagic.compare.entries import named_strategies
from cpmagic.cube.notation import parse_moves
from cpmagic.engines import AUTO, make_engine, parse_strategy
from cpmagic.formats.load import ready_models
from cpmagic.formats.writing import write_square
from cpmagic.formulas.drat import proof_text
from cpmagic.numbers import Numbers, exact
from cpmagic.search.checking import check_all

DATA = Path(__file__).resolve().parent.parent / "tests" / "data"
SLOW = 5.0  # CPU seconds
PIECES = [
    piece.encode()
    for piece in (
        *"0123456789-+.,;:|&=#%/\\*?_x\"'()[]{} \t\r\n\0é−，²٣│\ufeff\xa0",
        *("..", "[[", "]]", "1e999", "nan", "null", "true", "1.5", "1,000", "all", "---", "\n\n", "[]", "{}"),
        *("9" * 19, "9" * 5000, str(2**63), str(-(2**63)), "4001"),
        *(
            "½",
            "1/0",
            "a",
            "S",
            "r1c1",
            "...",
            " in ",
            "<=",
            "Total",
            "Sum = ",
            "3x3",
            "\\\\",
            "\\frac",
            "\n1\n",
        ),
    )
]
SHEET = "xl/worksheets/sheet1.xml"
GRIDS = (
    ",0,1\n0,1,2\n1,3,4",
    "|a|b|\n|-|-|\n|1|2|\n|3|4|",
    "[1 2; 3 4]",
    "Odd numbers 1 to 17, product = 1,500\n1½ . 0,8\n. 1 1/2 .\n1.250 . .",
    ",A,B,C,Total\n1,8,,6,15\n2,,,,15\n3,,9,2,15\nTotal,15,15,15,",
)
LISTS = (
    "[[1,1],[1,1]]\n[[1,2],[3,4]]",
    '{"squares": [[[1]], [["1/2"]]], "listed": 2}',
    "A\n1 1\n1 1\n\n1\n5\n2\n1 2\n3 4",
)
NUMBERS = (
    "1..9",
    "-4..4,7,7",
    "primes:2..200",
    "[5, 17; 29]",
    "any",
    "1,primes",
    "odd:1..17",
    "1/2,1,...,9/2",
    "0..",
)
CONDITIONS = ("r1c1 + 2*r2c2 <= S - 3", "r1c1 < r1c2 != 0.5", "r1c1,r4c4 in 1..9", "r2c2:r3c3 in odd")

Target = tuple[list[bytes], Callable[[bytes], object]]


def targets(folder: Path) -> dict[str, Target]:
    """Each parser's samples, and how to call it."""

    def on_file(suffix: str, read: Callable[[Path], object]) -> Callable[[bytes], object]:
        def call(data: bytes) -> object:
            (path := folder / f"input{suffix}").write_bytes(data)
            return read(path)

        return call

    def on_text(read: Callable[[str], object], *samples: str) -> Target:
        return [sample.encode() for sample in samples], lambda data: read(data.decode(errors="replace"))

    def strategy(text: str) -> object:
        return parse_strategy(text)[0] == AUTO or make_engine(text)

    def written(suffix: str, write: Callable[[Path], object]) -> bytes:
        write(path := folder / f"sample{suffix}")
        return path.read_bytes()

    def cases(*patterns: str) -> list[bytes]:
        return [path.read_bytes() for pattern in patterns for path in sorted((DATA / "cases").glob(pattern))]

    def workbook(sheet: bytes) -> object:
        """The sheet's XML is what is mutated: a changed byte of the zip file would only fail its checksum."""
        with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(folder / "input.xlsx", "w") as new:
            for name in old.namelist():
                new.writestr(name, sheet if name == SHEET else old.read(name))
        return cpmagic.load(folder / "input.xlsx")

    def answers(formula: str) -> Callable[[bytes], object]:
        return on_file(".log", lambda path: cpmagic.decode(DATA / "cases" / formula, path))

    grids = [path.read_bytes() for path in sorted((DATA / "inputs").iterdir()) if path.stem != "expected"]
    grids += cases("*.txt", "*.csv", "*.json", "*.tex") + [text.encode() for text in GRIDS]
    lists = [text.encode() for text in LISTS] + cases(
        "several.txt", "list16.csv", "totals.csv", "fractions.txt"
    )
    arrays = [
        written(".npy", partial(np.save, arr=array)) for array in (np.eye(2), np.ones((2, 3, 3), np.int8))
    ]
    book = written(".xlsx", partial(write_square, cpmagic.Problem(3), np.eye(3, dtype=int)))
    small = cpmagic.Problem(1, numbers="1..2", where="r1c1 < 2")
    formulas = [written(suffix, partial(cpmagic.export, small)) for suffix in (".cnf", ".opb")]
    (model := folder / "model.log").write_text("s SATISFIABLE\nv 1 -2 0\n")
    compare.save(compare.load(DATA / "race-format-1.json"), folder / "race.csv")
    races = [(DATA / "race-format-1.json").read_bytes(), (folder / "race.csv").read_bytes()]
    strategies = "cpsat:symmetry=none,random_seed=1", "sat:encoding=order,solver=glucose4", "local", "auto"
    return {
        "grid": (grids, on_file(".txt", cpmagic.load)),
        "list": (lists, on_file(".csv", lambda path: list(check_all(path)))),
        "npy": (arrays, on_file(".npy", lambda path: list(check_all(path)))),
        "xlsx": ([zipfile.ZipFile(io.BytesIO(book)).read(SHEET)], workbook),
        "exported": (formulas, on_file(".cnf", cpmagic.load)),
        "dat": ([b"3 2\n1 1 8\n2 2 5\n", b"3 3\n1 1 8\n2 2 5\n3 3 2"], on_file(".dat", cpmagic.load)),
        "toml": ([path.read_bytes() for path in ready_models().values()], on_file(".toml", cpmagic.load)),
        "number": on_text(lambda text: exact(text, "it"), "-12", "5/12", "1.70", "0,8", "1½", "1 1/2"),
        "numbers": on_text(Numbers.of, *NUMBERS),
        "where": on_text(lambda text: list(cpmagic.Problem(4, where=text).rules()), *CONDITIONS),
        "objective": on_text(lambda text: cpmagic.Problem(4, minimize=text), "S", "r1c1 - 2*r2c2 + 1/2"),
        "strategy": on_text(strategy, *strategies),
        "sweep": on_text(
            lambda text: named_strategies(text, "count"), "sat:encoding=all,solver=ergo|minicard"
        ),
        "formula": (formulas, on_file(".cnf", lambda path: cpmagic.decode(path, model))),
        "answer": ([*cases("z3*.log", "all-models.log"), b"SAT\n1 -2 0", b"UNSAT"], answers("three.cnf")),
        "opb-answer": (cases("opb-answer.log"), answers("three.opb")),
        "proof": ([b"1 -2 0\nd 1 0\n0\n", b"a\x02\x85\x01\0d\x02\0a\0"], lambda data: list(proof_text(data))),
        "moves": on_text(parse_moves, "R U R' U'", "F2 B2, L'D"),
        "race": (races, on_file("", lambda path: compare.markdown(compare.load(path), every_run=True))),
    }


def mutated(samples: list[bytes], rng: random.Random) -> bytes:
    data = bytearray(rng.choice(samples))
    for _ in range(rng.choice((1, 1, 2, 3, 8))):
        start, other = rng.randint(0, len(data)), rng.choice(samples)
        cut = rng.randrange(len(other))
        choices = b"", rng.choice(PIECES), rng.choice(PIECES), rng.randbytes(1), other[cut : cut + 20]
        data[start : start + rng.choice((0, 0, 1, 1, 2, 5, 30))] = rng.choice(choices) * rng.choice(
            (1, 1, 1, 3)
        )
    return bytes(data)


def trials(target: Target, seed: int) -> Iterator[tuple[bytes, str | None]]:
    """Inputs without end, each with what the parser did wrong, if anything."""
    (samples, parse), rng = target, random.Random(seed)
    while True:
        data, fault, start = mutated(samples, rng), None, time.process_time()
        try:
            parse(data)
        except cpmagic.CpmagicError as error:
            fault = None if len(str(error).splitlines()) == 1 else "a message that is not one line"
        except Exception as error:
            fault = f"{type(error).__name__}: {error}"[:100]
        yield data, "too slow" if time.process_time() - start > SLOW else fault


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help="default: all")
    parser.add_argument("--seconds", type=float, default=120, help="CPU seconds for each target")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")  # NumPy remarks on damaged headers
    warnings.simplefilter("error", RuntimeWarning)
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        table = targets(Path(folder))
        if unknown := set(options.names) - set(table):
            parser.error(f"no target {', '.join(unknown)}; the targets are {', '.join(table)}")
        for name in options.names or table:
            end, count, faults = time.process_time() + options.seconds, 0, {}
            for data, fault in trials(table[name], options.seed):
                count += 1
                if fault:
                    faults.setdefault(fault[:25], (fault, data))
                if time.process_time() > end:
                    break
            print(f"{name}: {count:,} inputs, {len(faults)} kinds of fault", flush=True)
            for fault, data in faults.values():
                print(f"  {fault}\n    {data[:2000]!r}")
            failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
