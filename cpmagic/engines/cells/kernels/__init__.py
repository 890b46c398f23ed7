"""The compiled half of the cell-by-cell search."""
