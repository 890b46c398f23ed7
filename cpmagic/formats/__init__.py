"""Puzzles and squares in files.

A grid is read in four stages, which `grid` runs: `rows` takes the markup off the text, `table` splits the
rows and leaves the titles out, `margins` cuts away labels, totals and empty edges, and `titles` reads
what the titles state. Wherever a stage finds two readings, it refuses and names the cause.
"""
