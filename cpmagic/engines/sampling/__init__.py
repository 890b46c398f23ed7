"""Estimating a count from a weighted sample of the search tree.

Glossary. A *level* of the tree fills one free cell and the cells that the equations then force. A *walk*
goes through the tree depth first and keeps only some nodes. A kept node's *weight* is one over the chance
that it was reached, so the weights of the squares that a walk meets add up, on average, to the count. A
node's *promise* is a guess at its completions, and its *mass* is weight times promise. Nodes are kept in
proportion to their mass: a poor guess widens the interval, but cannot bias the estimate.
"""
