"""How sure a race's figures are: intervals, and a paired test of two strategies. SciPy loads late."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from cpmagic.compare.records import Record, grouped, paired_runs

Interval = tuple[float, float]

CONFIDENCE = 0.95
LEAST_SAMPLES = 3  # for a test
UNTESTED_GAP = 1.5  # what every sample must show when there are too few for a test

_LEAST_GAP = 1.05  # where a program lies in memory can change its time by this much, run after run
_LEAST_NOISE = 0.08  # the spread of the ratio of two equal runs; a few samples that show less were lucky
_ENOUGH_PROBLEMS = 5


class Comparison(NamedTuple):
    """`second` costs `ratio` times as much as `first`, in the geometric mean over the runs that both made.

    `interval` and `p` are None where the samples are too few for a test.
    """

    first: str
    second: str
    samples: int
    ratio: float | None
    interval: Interval | None
    p: float | None
    significant: bool


def sampled_by(runs: Sequence[Record]) -> str:
    """Whether a "problem" or a "seed" makes one sample.

    The runs on one problem resemble each other, so counting each as a sample would overstate the evidence.
    """
    problems, seeds = len(grouped(runs, "problem")), len(grouped(runs, "seed"))
    return "problem" if problems >= _ENOUGH_PROBLEMS or problems > seeds else "seed"


def samples(runs: Sequence[Record], value: Callable[[Record], float]) -> list[float]:
    """The mean value of the runs in each sample."""
    return [fmean(map(value, sample)) for sample in grouped(runs, sampled_by(runs)).values()]


def charged(run: Record, time_limit: float) -> float:
    """What PAR-2 charges for a run: its CPU time, or twice the limit if it did not finish."""
    return min(run.finish_time, 2 * time_limit)


def par2(runs: Sequence[Record], time_limit: float) -> float:
    return fmean(charged(run, time_limit) for run in runs)


def interval_of_mean(values: Sequence[float]) -> Interval | None:
    """Student's interval, on a logarithmic scale by the delta method, since a time cannot be negative."""
    if len(values) < LEAST_SAMPLES or max(values) == min(values):
        return None
    from scipy import stats

    mean = fmean(values)
    low, high = stats.t.interval(CONFIDENCE, len(values) - 1, scale=stats.sem(values) / mean)
    return mean * math.exp(low), mean * math.exp(high)


def _ratio(first: Record, second: Record, time_limit: float) -> float | None:
    """How many times as much the second run cost. None if neither got anywhere."""
    if first.finished or second.finished:
        return charged(second, time_limit) / charged(first, time_limit)
    if not (first.rate or second.rate):
        return None
    slowest = 1 / (2 * time_limit)  # as PAR-2 would charge for a first square
    return (first.rate or slowest) / (second.rate or slowest)


def paired_test(first: Sequence[Record], second: Sequence[Record], time_limit: float) -> Comparison:
    """Student's paired test on the logarithms of two strategies' costs."""
    names = first[0].strategy, second[0].strategy
    ratios = {run: _ratio(run, partner, time_limit) for run, partner in paired_runs(first, second)}
    log_ratios = {run: math.log(ratio) for run, ratio in ratios.items() if ratio}
    if not log_ratios:
        return Comparison(*names, 0, None, None, None, significant=False)

    logs = samples(list(log_ratios), log_ratios.__getitem__)
    mean = fmean(logs)
    if len(logs) < LEAST_SAMPLES:
        gap = math.log(UNTESTED_GAP)
        return Comparison(*names, len(logs), math.exp(mean), None, None, min(logs) > gap or max(logs) < -gap)
    from scipy import stats

    student = {"df": len(logs) - 1, "scale": max(stdev(logs), _LEAST_NOISE) / math.sqrt(len(logs))}
    p = float(2 * stats.t.sf(abs(mean), **student))
    low, high = stats.t.interval(CONFIDENCE, loc=mean, **student)
    significant = p < 1 - CONFIDENCE and abs(mean) > math.log(_LEAST_GAP)
    return Comparison(*names, len(logs), math.exp(mean), (math.exp(low), math.exp(high)), p, significant)
