"""Exact Gauss-Jordan elimination over the integers."""

import math
from collections.abc import Iterable, Sequence

Sparse = dict[int, int]  # a row's nonzero entries by column


def eliminate(rows: Iterable[Sequence[int]], columns: Iterable[int]) -> dict[int, list[int]]:
    """`reduced`, for rows that are written out in full."""
    dense = list(rows)
    solved = reduced(({column: entry for column, entry in enumerate(row) if entry} for row in dense), columns)
    return {pivot: [row.get(column, 0) for column in range(len(dense[0]))] for pivot, row in solved.items()}


def reduced(rows: Iterable[Sparse], columns: Iterable[int]) -> dict[int, Sparse]:
    """Reduce the rows, taking the pivots from `columns` in that order.

    Maps each pivot to the only remaining row that holds it, in lowest terms with the pivot positive.
    """
    waiting = list(rows)
    solved: dict[int, Sparse] = {}
    for column in columns:
        holders = [row for row in waiting if column in row]
        if not holders:
            continue
        pivot = min(holders, key=lambda row: (abs(row[column]), len(row)))
        pivot = _divided(pivot, math.gcd(*pivot.values()) * (1 if pivot[column] > 0 else -1))
        waiting = [_cleared(row, pivot, column) if column in row else row for row in waiting if row]
        solved[column] = pivot
    for column in reversed(solved):  # back-substituting last keeps the rows short
        for other, row in solved.items():
            if other != column and column in row:
                solved[other] = _cleared(row, solved[column], column)
    return solved


def _divided(row: Sparse, divisor: int) -> Sparse:
    return {column: entry // divisor for column, entry in row.items() if entry}


def _cleared(row: Sparse, pivot: Sparse, column: int) -> Sparse:
    keep, take = pivot[column], row[column]
    mixed = {other: keep * entry for other, entry in row.items()}
    for other, entry in pivot.items():
        mixed[other] = mixed.get(other, 0) - take * entry
    return _divided(mixed, math.gcd(*mixed.values()))
