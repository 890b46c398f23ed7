"""Whether the answers in a race can all be right, and whom to doubt if not."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from cpmagic.compare.records import Record, grouped
from cpmagic.support.wording import plural

_MODEL = "the model's expected result"


class Span(NamedTuple):
    """What is known of a number: it lies between two ends."""

    least: Fraction | float = -math.inf
    most: Fraction | float = math.inf

    @classmethod
    def exactly(cls, value: Fraction | int | None) -> "Span":
        return cls() if value is None else cls(value, value)

    def misses(self, other: "Span") -> bool:
        return self.least > other.most or other.least > self.most


class Claim(NamedTuple):
    """What a run or a model says about a problem's squares, its classes and its best objective."""

    squares: Span
    classes: Span = Span()
    optimum: Span = Span()

    @classmethod
    def of(cls, run: Record) -> "Claim":
        if run.status == "impossible":
            return cls(Span(0, 0))
        if run.status == "complete" and run.squares is not None:
            return cls(Span.exactly(run.squares), Span.exactly(run.classes))
        return cls(Span(run.squares or int(run.status == "found")), optimum=_optimum(run))

    @classmethod
    def expected(cls, run: Record) -> "Claim":
        if run.expected_squares is not None:
            squares = Span.exactly(run.expected_squares)
        elif run.expected_status == "impossible":
            squares = Span(0, 0)
        else:
            squares = Span(int(run.expected_status == "found"))
        return cls(squares, Span.exactly(run.expected_classes), Span.exactly(run.expected_objective))

    def contradicts(self, other: "Claim") -> bool:
        return any(ours.misses(theirs) for ours, theirs in zip(self, other, strict=True))

    def __str__(self) -> str:
        if self.squares.most == 0:
            return "no square"
        if self.optimum != Span():
            least, most = self.optimum
            return f"an optimum of {least}" if least == most else f"an optimum from {least} to {most}"
        text = plural(int(self.squares.least), "square")
        if self.squares.most == math.inf:
            text = f"at least {text}"
        if self.classes != Span():
            text += f" in {plural(int(self.classes.least), 'class')}"
        return text


def _optimum(run: Record) -> Span:
    """The optimum lies between the best square that a run found and the bound that it proved."""
    if run.status == "found":
        return Span.exactly(run.objective)
    least, most = (run.bound, run.objective) if run.goal == "minimize" else (run.objective, run.bound)
    return Span(-math.inf if least is None else least, math.inf if most is None else most)


def _claims(runs: Sequence[Record]) -> dict[Claim, list[str]]:
    """Who claims what about one problem."""
    claims = {Claim.expected(runs[-1]): [_MODEL]}
    for run in runs:
        names = claims.setdefault(Claim.of(run), [])
        if run.strategy not in names:
            names.append(run.strategy)
    return claims


def cross_check(runs: Sequence[Record]) -> tuple[list[str], set[str]]:
    """A sentence for each disagreement, and the strategies that no majority clears."""
    wrong = [run for run in runs if run.status == "wrong"]
    sentences = [f"{run.problem}: {run.strategy} (seed {run.seed}) gave an invalid square" for run in wrong]
    suspects = {run.strategy for run in wrong}
    for problem, on_problem in grouped(runs, "problem").items():
        claims = _claims(on_problem)
        opponents = {claim: [other for other in claims if claim.contradicts(other)] for claim in claims}
        against = {claim: sum(len(claims[other]) for other in opponents[claim]) for claim in claims}
        disputed = [claim for claim in claims if opponents[claim]]
        if disputed:
            sides = (f"{claim} ({', '.join(claims[claim])})" for claim in disputed)
            sentences.append(f"{problem}: {' against '.join(sides)}")
        for claim in disputed:
            if any(against[other] <= against[claim] for other in opponents[claim]):
                suspects.update(claims[claim])
    return sentences, suspects
