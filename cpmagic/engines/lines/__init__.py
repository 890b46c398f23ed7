"""The compiled search that lays whole lines from a table."""
