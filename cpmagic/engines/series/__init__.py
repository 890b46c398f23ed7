"""Searching over whole lines as sets of numbers, up to order 5. docs/internals/series.md explains the method.

Glossary. A *rank* is a number's place among the n² numbers, from 0. A *series* is a set of n numbers with
the line sum, as a bitmask of ranks. A *cross* is the row and the column through one chosen number, the
*anchor*. A *row set* is the other rows, unordered, and a *column set* the other columns. A *grid* is a row
set and a column set in which each row meets each column once: a semi-magic square, but for the order of its
lines. A *transversal* of a grid takes one cell from each row and each column.
"""
