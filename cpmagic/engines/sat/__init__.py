"""Running formulas on SAT solvers, inside this process or as other programs."""
