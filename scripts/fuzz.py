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
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import cpmagic
from cpmagic import compare
from cpmagic.compare.entries import named_strategies
from cpmagic.cube.notation import parse_moves
from cpmagic.engines import AUTO, make_engine, parse_strategy
from cpmagic.formats.load import ready_models
from cpmagic.search.checking import check_all
from cpmagic.formulas.answers import parse_answer
from cpmagic.formulas.dimacs import Reader
from cpmagic.numbers import Numbers

DATA = Path(__file__).resolve().parent.parent / "tests" / "data"
SLOW = 5.0  # CPU seconds
PIECES = [
    piece.encode()
    for piece in (
        *"0123456789-+.,;:|&=#%/\\*?_x\"'()[]{} \t\r\n\0é−，²٣│\ufeff\xa0",
        *("..", "[[", "]]", "1e999", "nan", "null", "true", "1.5", "1,000", "all", "---", "\n\n", "[]", "{}"),
        *("9" * 19, "9" * 5000, str(2**63), str(-(2**63)), "4001"),
    )
]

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

    def written(write: Callable[[io.BytesIO], object]) -> bytes:
        write(stream := io.BytesIO())
        return stream.getvalue()

    grids = [path.read_bytes() for path in sorted((DATA / "inputs").iterdir()) if path.stem != "expected"]
    grids += [b",0,1\n0,1,2\n1,3,4", b"|a|b|\n|-|-|\n|1|2|\n|3|4|", b"[1 2; 3 4]", b'{"square": [[1]]}']
    formula = written(lambda stream: cpmagic.export(1, stream, symmetry="full")).decode()
    compare.save(compare.load(DATA / "race-format-1.json"), folder / "race.csv")
    races = [(DATA / "race-format-1.json").read_bytes(), (folder / "race.csv").read_bytes()]
    strategies = "cpsat:symmetry=none,random_seed=1", "sat:encoding=order,solver=glucose4", "local", "auto"
    return {
        "grid": (grids, on_file(".txt", cpmagic.load)),
        "square": (grids, on_file(".csv", lambda path: list(check_all(path)))),
        "npy": ([written(lambda stream: np.save(stream, np.eye(2)))], on_file(".npy", cpmagic.load)),
        "dat": ([b"3 2\n1 1 8\n2 2 5\n", b"3 3\n1 1 8\n2 2 5\n3 3 2"], on_file(".dat", cpmagic.load)),
        "toml": ([path.read_bytes() for path in ready_models().values()], on_file(".toml", cpmagic.load)),
        "numbers": on_text(Numbers.of, "1..9", "-4..4,7,7", "primes:2..200", "[5, 17; 29]"),
        "strategy": on_text(strategy, *strategies),
        "sweep": on_text(
            lambda text: named_strategies(text, "count"), "sat:encoding=all,solver=ergo|minicard"
        ),
        "dimacs": on_text(lambda text: list(Reader(io.StringIO(text)).blocks()), formula),
        "answer": on_text(parse_answer, "c log\ns SATISFIABLE\nv 1 -2\nv 3 0\n", "SAT\n1 -2 0", "UNSAT"),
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
