"""Order-5 squares with an odd central block, the way to count them without `--where`.

python cpsat_callback.py SECONDS prints how many a solution callback saw in that time.
"""

import sys

from ortools.sat.python import cp_model

import cpmagic


class Counter(cp_model.CpSolverSolutionCallback):
    squares = 0

    def on_solution_callback(self) -> None:
        self.squares += 1


model, rows = cpmagic.to_cpsat(5)
odd = cp_model.Domain.from_values(range(1, 26, 2))
for row in rows[1:4]:
    for cell in row[1:4]:
        model.add_linear_expression_in_domain(cell, odd)

solver, counter = cp_model.CpSolver(), Counter()
solver.parameters.enumerate_all_solutions = True
solver.parameters.num_workers = 1
solver.parameters.max_time_in_seconds = float(sys.argv[1])
solver.solve(model, counter)
print(counter.squares)
