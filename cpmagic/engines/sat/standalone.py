"""A PySAT solver as a program: `python standalone.py SOLVER FILE` answers as in the SAT competitions.

In a process of its own, a solver that cannot be interrupted can be killed. FILE has one clause a line.
"""

import sys
from contextlib import suppress
from pathlib import Path

from pysat.solvers import Solver


def main(name: str, path: str) -> None:
    solver = Solver(name=name)
    with Path(path).open() as lines:
        next(lines)
        for line in lines:
            solver.add_clause(list(map(int, line.split()[:-1])))
    satisfiable = solver.solve()
    with suppress(NotImplementedError):
        for key, count in solver.accum_stats().items():
            print(f"c {key}: {count}")
    print("s SATISFIABLE" if satisfiable else "s UNSATISFIABLE")
    if satisfiable:
        print("v", *solver.get_model(), 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
