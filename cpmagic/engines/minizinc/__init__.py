"""`minizinc`: the exported model, on any solver that the user's MiniZinc has."""
