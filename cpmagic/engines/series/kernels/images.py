"""From laid-out squares to their images under at most 32 moves.

A *choice* is a mask over the moves, one for each square: the images that are still wanted. A *test* is
a row (cell, other, moves) that concerns the square's own cells, and says which moves fail with it.
"""

import numpy as np

from cpmagic.engines.series.kernels import NOWHERE, Array
from cpmagic.support.jit import kernel, popcount, trailing_zeros


@kernel
def choose(squares: Array, moves: int, holds: Array, below: Array) -> Array:
    """Which of `moves` pass every test: that a cell `holds` a rank, or is `below` another cell."""
    choices = np.full(squares.shape[1], moves, np.uint32)
    for test in range(len(holds)):
        cell, rank, failing = squares[holds[test, 0]], np.uint8(holds[test, 1]), holds[test, 2]
        for i in range(len(choices)):
            choices[i] &= ~(failing * (cell[i] != rank))
    for test in range(len(below)):
        cell, other, failing = squares[below[test, 0]], squares[below[test, 1]], below[test, 2]
        for i in range(len(choices)):
            choices[i] &= ~(failing * (cell[i] > other[i]))
    return choices


@kernel
def count_by_rank(squares: Array, choices: Array, sources: Array) -> Array:
    """For each rank, the chosen images that have it in some cell, which each (cell, moves) brings there."""
    times = np.zeros(NOWHERE, np.int64)
    for source in range(len(sources)):
        cell, moves = squares[sources[source, 0]], sources[source, 1]
        for i in range(len(choices)):
            times[cell[i]] += popcount(choices[i] & moves)
    return times


@kernel
def spread(squares: Array, choices: Array, moves: Array, numbers: Array) -> Array:
    """The chosen images, one a row, with `numbers` in place of ranks."""
    total = 0
    for i in range(len(choices)):
        total += popcount(choices[i])
    images = np.empty((total, len(squares)), numbers.dtype)
    square = np.empty(len(squares), numbers.dtype)
    at = np.uint64(0)
    for i in range(len(choices)):
        choice = np.int64(choices[i])
        if choice:
            for cell in range(len(square)):
                square[cell] = numbers[squares[cell, i]]
        while choice:
            move = trailing_zeros(choice)
            choice &= choice - 1
            for cell in range(len(square)):
                images[at, cell] = square[moves[move, cell]]
            at += np.uint64(1)
    return images
