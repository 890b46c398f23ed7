"""The compiled cell-by-cell search."""
