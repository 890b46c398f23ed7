"""What follows from a problem without a search: that it has no square, or that some numbers are of no use.

Every step may use only what is true of all squares. One that does not understand a rule leaves the rule out,
which can only make it find less.
"""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

import numpy as np

from cpmagic.analysis.clashes import clashing_clues
from cpmagic.analysis.form import weights_of
from cpmagic.analysis.lattice import LINE_SUM, Freedom, Lattice, lattice_of
from cpmagic.analysis.supply import can_make, common_step, count_of_parity, extremes
from cpmagic.kinds import PRODUCT, implied_kinds
from cpmagic.numbers import Ints, Numbers
from cpmagic.problem import Clues, Problem, place
from cpmagic.support.errors import quoted

LATTICE_ORDER = 12  # beyond, solving the equations would take longer than most searches
_LOOSE_ORDER = 5  # from here on, plain lines alone force nothing
_MOST_LISTED = 100_000  # numbers that are looked at one by one
_MOST_CASES = 40  # line sums that are tried one by one


class _Impossible(Exception):
    """Carries the reason why there is no square."""


def contradiction(problem: Problem) -> str | None:
    """Why there is no square, if arithmetic shows it."""
    if reason := contradiction_without_clues(problem):
        return reason
    if clash := clashing_clues(problem):
        return clash.reason
    return _contradiction(problem, problem.givens) if problem.givens else None


@lru_cache(maxsize=8)
def contradiction_without_clues(problem: Problem) -> str | None:
    return _contradiction(problem, Clues.of(problem.order, ()))


def narrowed(problem: Problem, line_sum: int | None = None) -> Problem | None:
    """The same squares, or those with this line sum, over only the numbers that can be used. None if none can."""
    try:
        numbers = _Case(
            problem, problem.givens, problem.line_sum() if line_sum is None else line_sum
        ).usable()
    except _Impossible:
        return None
    if line_sum is None and numbers == problem.numbers:
        return problem
    return problem.replace(
        numbers=numbers, repeats=problem.repeats, sum=problem.sum if line_sum is None else line_sum
    )


def line_sums(problem: Problem) -> range:
    """The line sums that bounds and residues leave, for a problem with `rows_add_up` and no line sum."""
    case = _Case(problem, problem.givens, None)
    try:
        case.usable()
    except _Impossible:
        return range(0)
    return case.line_sums()


def rows_add_up(problem: Problem) -> bool:
    """Whether every row and every column adds to the line sum."""
    return not problem.needs & {"no lines", "products"}


def _contradiction(problem: Problem, clues: Clues) -> str | None:
    try:
        _check_implied_sums(problem)
        case = _Case(problem, clues, problem.line_sum())
        case.usable()
        if case.line_sum is None and rows_add_up(problem) and problem.order <= LATTICE_ORDER:
            _check_some_sum(problem, clues, case.line_sums())
    except _Impossible as proof:
        return str(proof)
    return None


def _check_implied_sums(problem: Problem) -> None:
    """Where the numbers just fill the grid, the rows together hold them all."""
    n = problem.order
    for power in problem.powers:
        implied, stated = problem.implied_sum(power), problem.line_sum(power)
        if implied is None or stated is None or (stated == implied and implied.denominator == 1):
            continue
        if power == PRODUCT:
            wanted = "the same product" if stated == implied else f"the product {stated}"
            raise _Impossible(
                f"all {problem.size} numbers must be used, and cannot make {n} rows with {wanted}"
            )
        which = {1: "that", 2: "whose squares", 3: "whose cubes"}.get(power, f"whose {power}th powers")
        subject = f"{problem.size} numbers {which} add to {implied * n}"
        if stated != implied:
            raise _Impossible(f"{subject} cannot make {n} rows of {stated}, which need {n * stated}")
        raise _Impossible(
            f"{subject} cannot make {n} rows with the same sum: {n} does not divide {implied * n}"
        )


def _check_some_sum(problem: Problem, clues: Clues, sums: range) -> None:
    if len(sums[: _MOST_CASES + 1]) > _MOST_CASES:
        return
    reasons = []
    for line_sum in sums:
        try:
            _Case(problem, clues, line_sum).usable()
        except _Impossible as proof:
            reasons.append(f"with {line_sum}, {proof}")
        else:
            return
    if not reasons:
        raise _Impossible("no line sum that these numbers can reach lets the rules hold in whole numbers")
    if len(reasons) == 1:
        raise _Impossible(f"only one line sum is possible, and {reasons[0]}")
    raise _Impossible(f"every line sum from {sums[0]} to {sums[-1]} fails; {reasons[0]}")


def _of_the_form(residue: int, modulus: int) -> str:
    if not modulus:
        return str(residue)
    return f"{residue} more than a multiple of {modulus}" if residue else f"a multiple of {modulus}"


def _with_value(problem: Problem, lattice: Lattice, unknown: int, value: int) -> Lattice:
    if fewer := lattice.with_value(unknown, value):
        return fewer
    residue, modulus = lattice.residue(unknown)
    subject = "the line sum" if unknown == LINE_SUM else place(unknown, problem.order)
    reason = f"the sums need {subject} to be {_of_the_form(residue, modulus)}, not {value}"
    power_of_two = modulus & -modulus  # the largest that divides it
    raise _Impossible(f"by parity, {reason}" if modulus and (value - residue) % power_of_two else reason)


@lru_cache(maxsize=4)
def _lattice_with_clues(problem: Problem, clues: Clues, first: int, step: int) -> Lattice:
    lattice = lattice_of(problem, first, step)
    if lattice is None:
        raise _Impossible("the required sums contradict each other, in whole numbers like these")
    for cell, clue in clues.by_cell().items():
        lattice = _with_value(problem, lattice, cell, clue)
    return lattice


class _Case:
    """A problem with some clues and perhaps a line sum. Each step narrows `numbers`, or raises `_Impossible`."""

    def __init__(self, problem: Problem, clues: Clues, line_sum: Fraction | int | None) -> None:
        self.problem, self.clues, self.numbers = problem, clues, problem.numbers
        self.line_sum = None if line_sum is None else int(line_sum)
        self._lattice: Lattice | None = None

    def usable(self) -> Numbers:
        """The numbers that a square can hold."""
        problem = self.problem
        if rows_add_up(problem):
            self._by_step()
            self._by_scarce_parity()
            self._by_totals()
        self._by_bounds()
        if problem.order > LATTICE_ORDER:
            self._by_theorems()
        elif problem.order < _LOOSE_ORDER or problem.kinds or problem.sums or problem.needs:
            self._by_lattice()
        return self.numbers

    def line_sums(self) -> range:
        n, numbers = self.problem.order, self.numbers
        least, most = (int(ends.sum()) for ends in extremes(numbers, n * n, self.problem.repeats))
        residue, modulus = (
            self._lattice.residue(LINE_SUM) if self._lattice else (n * numbers.low, common_step(numbers))
        )
        if not modulus:
            return range(residue, residue + 1)
        lowest = -(-least // n)
        return range(lowest + (residue - lowest) % modulus, most // n + 1, modulus)

    def _keep(self, numbers: Numbers | None, why: str) -> None:
        """Go on with these numbers alone. `why` is a clause that says what is wrong with the others."""
        problem = self.problem
        if numbers is None or (not problem.repeats and numbers.size < problem.size):
            raise _Impossible(f"too few numbers are left for {problem.size} cells, as {why}")
        unusable = np.flatnonzero(numbers.copies_of(self.clues.numbers) == 0)
        if len(unusable):
            clue, cell = self.clues.numbers[unusable[0]], self.clues.cells[unusable[0]]
            raise _Impossible(f"no square can hold the {clue} at {place(cell, problem.order)}, as {why}")
        self.numbers = numbers

    def _keep_values(self, values: Ints, why: str) -> None:
        self._keep(Numbers.of(values) if len(values) else None, why)

    def _by_step(self) -> None:
        n, low, step = self.problem.order, self.numbers.low, common_step(self.numbers)
        if self.line_sum is not None and (self.line_sum - n * low) % step:
            raise _Impossible(
                f"every number is {_of_the_form(low % step, step)}, so no {n} add to {self.line_sum}"
            )

    def _by_scarce_parity(self) -> None:
        """With fewer even numbers than rows, as among primes, some row is all odd; and the other way round.

        Then every row and column holds an even count of the scarce numbers, so it takes four to use any.
        """
        n = self.problem.order
        for scarce, name in enumerate(("even", "odd")):
            supply = count_of_parity(self.numbers, scarce, n)
            if self.problem.repeats or supply == n:
                continue
            if self.line_sum is not None and (self.line_sum - n * (1 - scarce)) % 2:
                raise _Impossible(
                    f"each of the {n} rows needs an {name} number to add to {self.line_sum}, "
                    f"but the numbers include only {supply}"
                )
            if 0 < supply < 4:
                values = self.numbers.multiset()  # with so few of one parity, the runs are short
                why = f"some row or column would be alone in its parity with so few {name} numbers"
                self._keep_values(values[values % 2 != scarce], why)

    def _by_totals(self) -> None:
        """One row holds n of the numbers, and the rows together hold n²."""
        problem, n, line_sum = self.problem, self.problem.order, self.line_sum
        if line_sum is None or (problem.uses_all and self.numbers is problem.numbers):
            return
        total, (smallest, largest) = n * line_sum, extremes(self.numbers, n * n, problem.repeats)
        least, most = int(smallest.sum()), int(largest.sum())
        need = f"{n} rows of {line_sum} need a total of {total}"
        if not least <= total <= most:
            raise _Impossible(f"{need}, but the cells can add to only {least}..{most}")
        low = max(line_sum - int(largest[: n - 1].sum()), total - most + int(largest[-1]))
        high = min(line_sum - int(smallest[: n - 1].sum()), total - least + int(smallest[-1]))
        if low > self.numbers.low or high < self.numbers.high:
            self._keep(
                self.numbers.within(low, high), f"a line sum of {line_sum} needs numbers from {low} to {high}"
            )
        listed = not problem.repeats and self.numbers.size <= _MOST_LISTED
        if listed and not can_make(total, problem.size, self.numbers.multiset()):
            raise _Impossible(f"{need}, which no {problem.size} of the numbers make")

    def _by_bounds(self) -> None:
        """Each sum beyond the lines, against the range of the numbers."""
        problem, ends = self.problem, (self.numbers.low, self.numbers.high)
        for rules in problem.rules() if problem.kinds else problem.extra_rules():
            if rules.power != 1 or (rules.share and self.line_sum is None):
                continue
            target, weights = rules.share * (self.line_sum or 0) + rules.total, weights_of(rules)
            least, most = (
                sum(pick(weight * end for end in ends) for weight in weights) for pick in (min, max)
            )
            can_hold = {
                "=": target.denominator == 1 and least <= target <= most,
                "<=": least <= target,
                "!=": not least == target == most,
            }
            if not can_hold[rules.relation]:
                name = rules.name(0, problem.order)
                if name in problem.where or not rules.plain:
                    raise _Impossible(f"{quoted(name, 80)} cannot hold for these numbers")
                raise _Impossible(f"{name} would have to add to {target}, which these numbers cannot")

    def _by_theorems(self) -> None:
        """Two things that the lattice shows at every order where it is quick, and that hold at all orders."""
        problem, n, kinds = self.problem, self.problem.order, implied_kinds(*self.problem.kinds)
        if not rows_add_up(problem):
            return
        if problem.distinct and n % 2 and "compact" in kinds:
            raise _Impossible(
                "at an odd order the 2 × 2 blocks make all cells equal, but the numbers must differ"
            )
        # With the main diagonals, a compact square's blocks make the broken ones add up too.
        halved = kinds & {"pandiagonal", "associative"} or (
            "compact" in kinds and "semi-magic" not in problem.kinds
        )
        if halved and n % 4 == 2 and self.line_sum is not None:
            steps = (self.line_sum - n * self.numbers.low) // common_step(self.numbers)
            if steps % 2:
                raise _Impossible(
                    f"by parity, a line sum of {self.line_sum} would make a quarter of the cells "
                    "add to a total that they cannot have"
                )

    def _by_lattice(self) -> None:
        first, step = self.numbers.low, common_step(self.numbers)
        lattice = _lattice_with_clues(self.problem, self.clues, first % step, step)
        if self.line_sum is not None:
            lattice = _with_value(self.problem, lattice, LINE_SUM, self.line_sum)
        self._lattice, cells = lattice, lattice.cells()
        forced = {cell: value for cell, (value, changes) in enumerate(cells) if not any(changes)}
        self._check_forced(forced)
        if self.problem.distinct:
            self._check_unequal(cells)
        if self.problem.distinct and self.numbers.size <= _MOST_LISTED:
            self._by_pairs(cells, forced)
            self._check_odd_cells(lattice, first, step)

    def _check_forced(self, forced: Mapping[int, int]) -> None:
        problem, uses = self.problem, Counter[int]()
        for cell, value in forced.items():
            uses[value] += 1
            allowed = problem.allowed.get(cell, self.numbers)
            if value not in self.numbers or allowed is None or value not in allowed:
                raise _Impossible(
                    f"the sums force {value} at {place(cell, problem.order)}, which it cannot hold"
                )
            if (
                uses[value] > 1
                and not problem.repeats
                and uses[value] > self.numbers.copies_of(np.array(value))
            ):
                raise _Impossible(f"{place(cell, problem.order)} must hold {value}, but so must another cell")

    def _check_unequal(self, cells: list[Freedom]) -> None:
        seen: dict[object, int] = {}
        for cell, form in enumerate(cells):
            twin = seen.setdefault(form, cell)
            if twin != cell:
                first, second = (place(each, self.problem.order) for each in (twin, cell))
                raise _Impossible(f"the sums make {first} equal to {second}, but the numbers must differ")

    def _by_pairs(self, cells: list[Freedom], forced: Mapping[int, int]) -> None:
        """Two cells that always change in opposite ways have a fixed sum, and take a number and its partner."""
        single: dict[tuple[int, ...], int] = {}
        pairs = Counter[int]()
        for value, changes in cells:
            opposite = tuple(-change for change in changes)
            if opposite in single:
                pairs[value + single.pop(opposite)] += 1
            elif any(changes):
                single[changes] = value
        taken = np.array(list(forced.values()), np.int64)
        spare = np.setdiff1d(self.numbers.values(), taken)
        for total, count in pairs.items():
            in_reach = abs(total) <= 2 * self.numbers.largest
            paired = spare[np.isin(total - spare, spare) & (2 * spare != total)] if in_reach else spare[:0]
            if len(paired) < 2 * count:
                raise _Impossible(
                    f"the sums need {count} pairs of numbers that add to {total}, "
                    f"but the numbers left make only {len(paired) // 2}"
                )
            if 2 * count + len(forced) == self.problem.size:
                self._keep_values(np.r_[paired, taken], f"the cells come in pairs that add to {total}")

    def _check_odd_cells(self, lattice: Lattice, first: int, step: int) -> None:
        size, (residue, modulus) = self.problem.size, lattice.odd_cells(first, step)
        odd = int(((self.numbers.values() - first) // step % 2).sum())
        counts = range(max(0, size - (self.numbers.size - odd)), min(odd, size) + 1)
        if not any(count % modulus == residue for count in counts):
            residue_of_odd = (first + step) % (2 * step)
            sort = ("even", "odd")[residue_of_odd] if step == 1 else _of_the_form(residue_of_odd, 2 * step)
            raise _Impossible(
                f"by parity, the count of numbers that are {sort} must be {_of_the_form(residue, modulus)}, "
                "which these numbers do not allow"
            )
