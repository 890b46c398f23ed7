"""Classical squares over 0..n²-1, each as one array formula.

Most are written as two base-n digits. A line is right whenever both digits average (n - 1) / 2 on it.
"""

import numpy as np

from cpmagic.numbers import Ints


def odd(n: int) -> Ints:
    """De la Loubère's staircase, which is associative."""
    rows, columns = np.ogrid[:n, :n]
    return np.asarray((rows + columns + (n + 1) // 2) % n * n + (rows + 2 * columns + 1) % n)


def doubly_even(n: int) -> Ints:
    """Count along the rows, but backwards on the diagonals of each 4 × 4 block. It is associative."""
    counted = np.arange(n * n).reshape(n, n)
    outer = (np.arange(n) + 1) % 4 < 2
    return np.where(outer[:, None] == outer, counted[::-1, ::-1], counted)


def singly_even(n: int) -> Ints:
    """Conway's method: each cell of an odd square becomes a 2 × 2 block, filled as an L, a U or an X."""
    half, middle = n // 2, n // 4
    blocks = np.array([[[3, 0], [1, 2]], [[0, 3], [1, 2]], [[0, 3], [2, 1]]])
    letters = np.repeat(np.clip(np.arange(half) - middle, 0, 2)[:, None], half, axis=1)
    letters[[middle, middle + 1], middle] = 1, 0
    return np.asarray((4 * odd(half)[:, :, None, None] + blocks[letters]).swapaxes(1, 2).reshape(n, n))


def magic(n: int) -> Ints:
    """A magic square of any order but 2. It is associative unless the order is singly even."""
    return odd(n) if n % 2 else singly_even(n) if n % 4 else doubly_even(n)


def _cancelling(sizes: Ints) -> Ints:
    """Evenly spaced sizes, signed so that each four add to zero."""
    return np.asarray(sizes * np.resize([1, -1, -1, 1], len(sizes)))


def odd_ultramagic(n: int) -> Ints:
    """The knight's move, for odd orders from 5."""
    half = n // 2
    digits = (np.arange(n) + half) % n - half if n % 3 else _balanced_thirds(n)
    rows, columns = np.ogrid[-half : half + 1, -half : half + 1]
    return np.asarray(n * digits[(rows + 2 * columns) % n] + digits[(rows - 2 * columns) % n] + n * n // 2)


def _balanced_thirds(n: int) -> Ints:
    """The digits -n//2..n//2, with digits[-i] = -digits[i] and every third one adding to zero.

    When 3 divides the order, a diagonal meets only every third digit, three times each.
    """
    third = n // 3
    head = np.array([1, 2, -3] if third % 4 == 3 else [1, 2, 6, -4, -5])
    first = np.r_[head, _cancelling(abs(head).max() + 1 + np.arange(third - len(head)))]
    rest = np.setdiff1d(np.arange(1, n // 2 + 1), abs(first))
    digits = np.empty(n, np.int64)
    digits[0::3], digits[1::3], digits[2::3] = np.r_[0, rest, -rest[::-1]], first, -first[::-1]
    return digits


def _alternating(pattern: Ints) -> Ints:
    """A compact square, from a pattern of signed odd numbers that changes sign on every other line."""
    n = len(pattern)
    digit = (np.outer(np.resize([1, -1], n), pattern) + n - 1) // 2
    return np.asarray(n * digit + digit.T)


def most_perfect(n: int) -> Ints:
    """For multiples of 4. The pattern's second half negates its first, which pairs the cells."""
    half = np.arange(1 - n, 0, 2)
    return _alternating(np.r_[half, -half])


def even_ultramagic(n: int) -> Ints:
    """For multiples of 4 from 8; compact as well. The pattern is a palindrome that adds to zero."""
    head = np.array([1, 3, 5, -7, 9, -11] if n % 8 else [], np.int64)
    half = np.r_[head, _cancelling(np.arange(2 * len(head) + 1, n, 2))]
    return _alternating(np.r_[half, half[::-1]])


def _border(n: int) -> tuple[Ints, Ints]:
    """The top row and the inside of the left column of a border, over 1..2n-2.

    A positive s stands for the s-th smallest number, and a negative one for the s-th largest.
    """
    if n % 2:
        top = np.r_[n + 1, -np.arange(1, n - 1, 2), np.arange(n + 2, 2 * n - 2, 2), n - 1]
        return top, np.r_[-np.arange(2, n - 1, 2), n, np.arange(n + 3, 2 * n - 1, 2)]
    row, column = (
        ([9, -3, -4, -5], [6, 10, -7, -8]) if n % 4 else ([7, 8, -3, -4, -5, -6], [9, 12, 14, -10, -11, -13])
    )
    more_row, more_column = np.split(_cancelling(np.arange(2 * len(row) + 3, 2 * n - 1)), 2)
    return np.r_[1, row, more_row, 2], np.r_[column, more_column]


def concentric(n: int) -> Ints:
    """Borders round a core of order 3 or 4. Each takes the smallest and largest numbers left."""
    square = np.empty((n, n), np.int64)
    inner, used, last = square, 0, n * n - 1
    while len(inner) > 4:
        top, left = (np.where(s > 0, used + s - 1, last - used + s + 1) for s in _border(len(inner)))
        inner[0], inner[1:-1, 0], inner[1:-1, -1] = top, left, last - left
        inner[-1] = last - np.r_[top[-1], top[1:-1], top[0]]
        used += 2 * len(inner) - 2
        inner = inner[1:-1, 1:-1]
    inner[:] = used + magic(len(inner))
    return square
