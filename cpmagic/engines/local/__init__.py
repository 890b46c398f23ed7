"""`local`: local search that keeps the clues. It finds squares, and proves nothing."""
