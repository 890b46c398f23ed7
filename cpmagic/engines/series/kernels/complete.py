"""What a cross comes to: its grids or its magic squares, counted or laid out.

Each is compiled only for the jobs that call it. `values` holds the number of each rank, and `pairs` the
transversals that can be a square's two diagonals. Laid out, cell c of square i is the rank at [c, i].
"""

import numpy as np

from cpmagic.engines.series.kernels import MAX_ORDER, NOWHERE, Array, Cross, Index
from cpmagic.engines.series.kernels.bitsets import common_bits, split
from cpmagic.engines.series.kernels.diagonals import find_diagonals
from cpmagic.engines.series.kernels.grids import find_grids
from cpmagic.support.jit import inline, kernel, popcount, trailing_zeros


@kernel
def count_magic(cross: Cross, values: Array, pairs: Array) -> int:
    """How many squares `lay_magic` would give."""
    rows, columns, grids = find_grids(cross)
    hits = find_diagonals(values, rows, columns, grids)
    total = 0
    for pair in range(len(pairs)):
        p, q = pairs[pair, 0], pairs[pair, 1]
        for word in range(hits.shape[1]):
            total += popcount(hits[p, word] & hits[q, word])
    return total


@inline
def _lay(squares: Array, at: int, rows: Array, columns: Array, grid: int, orders: Array, pair: Index) -> None:
    """Write out a grid with its rows and columns in a pair's orders."""
    r, c = split(grid)
    n = orders.shape[2]
    for i in range(n):
        row = rows[orders[pair, 0, i], r]
        for j in range(n):
            squares[np.uint64(i * n + j), at] = trailing_zeros(row & columns[orders[pair, 1, j], c])


@kernel
def lay_magic(cross: Cross, values: Array, pairs: Array, orders: Array) -> Array:
    """One square for each grid and pair of diagonals, with its lines in that pair's `orders`."""
    rows, columns, grids = find_grids(cross)
    found = common_bits(find_diagonals(values, rows, columns, grids), pairs)
    squares = np.empty((orders.shape[2] * orders.shape[2], len(found)), np.uint8)
    for at in range(len(found)):
        pair, grid = split(found[at])
        _lay(squares, at, rows, columns, grids[grid], orders, pair)
    return squares


@kernel
def lay_grids(cross: Cross, orders: Array) -> Array:
    """Every grid, with its lines in the first of `orders`."""
    rows, columns, grids = find_grids(cross)
    squares = np.empty((orders.shape[2] * orders.shape[2], len(grids)), np.uint8)
    for at in range(len(grids)):
        _lay(squares, at, rows, columns, grids[at], orders, 0)
    return squares


@inline
def _in_lines_with(masks: Array, given: int, clues: int) -> Array:
    """For each set, the numbers of the lines whose share of `given` is `clues`."""
    numbers = np.zeros(masks.shape[1], np.uint32)
    for line in range(MAX_ORDER):
        for i in range(len(numbers)):
            numbers[i] |= masks[line, i] if masks[line, i] & given == clues else 0
    return numbers


@kernel
def count_grids(cross: Cross) -> int:
    return len(find_grids(cross)[2])


@kernel
def count_grids_by_rank(cross: Cross, given: int, row_clues: int, column_clues: int) -> Array:
    """For each rank, the grids in which its row holds just `row_clues` and its column `column_clues`."""
    rows, columns, grids = find_grids(cross)
    in_row, in_column = _in_lines_with(rows, given, row_clues), _in_lines_with(columns, given, column_clues)
    numbers = np.empty(len(grids), np.uint32)
    for i in range(len(grids)):
        r, c = split(grids[i])
        numbers[i] = in_row[r] & in_column[c]
    times = np.zeros(NOWHERE, np.int64)
    for rank in range(popcount(cross.everything)):
        for i in range(len(grids)):
            times[rank] += numbers[i] >> rank & 1
    return times
