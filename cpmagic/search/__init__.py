"""Picks an engine, splits the work, runs the parts, keeps checkpoints, verifies and tallies."""
