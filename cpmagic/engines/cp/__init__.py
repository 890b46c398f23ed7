"""The strategy `cp`: OR-Tools' propagation solver, which backtracks and learns nothing."""
