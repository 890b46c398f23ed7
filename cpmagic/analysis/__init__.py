"""What follows from a problem without a search: its rules in one form, its symmetry, an order, parts."""
