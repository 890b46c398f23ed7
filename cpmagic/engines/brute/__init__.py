"""Generate and test, with no plan or symmetry breaking: a check on the other searches."""
