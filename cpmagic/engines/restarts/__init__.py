"""`restarts`: a compiled complete search for one square, at its best on tight puzzles."""
