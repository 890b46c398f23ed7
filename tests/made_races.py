"""Races with invented times, for testing what is worked out from them."""

from cpmagic.compare import Race, Record


def made(*runs, task="count"):
    return Race(task, 10.0, tuple(runs), len(runs))


def run(strategy, status="complete", seconds=1.0, problem="order 4", order=4, seed=0, **fields):
    return Record(problem, order, strategy, seed, status, seconds, **fields)


def timed(strategy, *times, **fields):
    """A finished run for each time, with seeds from 0."""
    return [run(strategy, "found", seconds, seed=seed, **fields) for seed, seconds in enumerate(times)]
