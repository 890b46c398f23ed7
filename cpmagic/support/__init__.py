"""Plumbing that knows nothing of squares: errors, limits, interruption, compiling, files and plots."""
