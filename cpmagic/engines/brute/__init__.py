"""Generate and test, with no equations, plan or symmetry breaking: a check on the other searches."""
