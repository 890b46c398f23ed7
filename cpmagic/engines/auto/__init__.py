"""`auto`: which strategy runs when the user names none."""
