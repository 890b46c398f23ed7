"""Right answers in plain Python, sharing no code with the package, and small problems to ask about."""

import math
import operator
import re
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

from hypothesis import strategies as st
from sympy import Matrix

from cpmagic import ExtraSum, Problem

PRODUCT = 0
_SIGNS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def lines_across(n):
    return [[(r, c) for c in range(n)] for r in range(n)] + [[(r, c) for r in range(n)] for c in range(n)]


def value_of(expression, n, square):
    """An expression such as "r1c1 - 2*r2c2 + S + 3" in a flat square. S is the first row's sum."""
    values = {f"r{i // n + 1}c{i % n + 1}": value for i, value in enumerate(square)}
    values |= {"S": sum(square[:n]), "": 1}
    total = 0
    for term in expression.replace(" - ", " + -").split(" + "):
        sign, weight, name = re.fullmatch(r"(-*)([\d/]*)\*?(S|r\dc\d|)", term).groups()
        total += (-1) ** len(sign) * Fraction(weight or 1) * values[name]
    return total


def obeys(condition, n, square):
    """A condition in the plain forms that `conditions_for` writes, with spaces round each sign."""
    if " in " in condition:
        places, numbers = condition.split(" in ")
        values = []
        for block in places.split(","):
            rows, columns = (sorted(map(int, re.findall(rf"{letter}(\d)", block))) for letter in "rc")
            inside = product(range(rows[0], rows[-1] + 1), range(columns[0], columns[-1] + 1))
            values += [square[(r - 1) * n + c - 1] for r, c in inside]
        if numbers in ("odd", "even"):
            return all(value % 2 == (numbers == "odd") for value in values)
        spans = [[int(end) for end in item.split("..")] for item in numbers.split(",")]
        return all(any(span[0] <= value <= span[-1] for span in spans) for value in values)
    parts = re.split(" (=|!=|<=|>=|<|>) ", condition)
    values = [value_of(part, n, square) for part in parts[::2]]
    return all(_SIGNS[sign](*values[i : i + 2]) for i, sign in enumerate(parts[1::2]))


def rules(problem):
    """(cells, power, share of the line sum, total), straight from the definitions of the kinds."""
    n, kinds, span = problem.order, set(problem.kinds), range(problem.order)
    lines = lines_across(n)
    if "semi-magic" not in kinds:
        lines += [[(i, i) for i in span], [(i, n - 1 - i) for i in span]]
    highest = 3 if "trimagic" in kinds else 2 if "bimagic" in kinds else 1
    lowest = 2 if "free" in kinds else 1
    found = [(line, power, 1, 0) for power in range(lowest, highest + 1) for line in lines]
    everywhere = [(r, c) for r in span for c in span]
    if kinds & {"pandiagonal", "ultramagic", "most-perfect"}:
        found += [([(i, (k + sign * i) % n) for i in span], 1, 1, 0) for k in span for sign in (1, -1)]
    if kinds & {"associative", "ultramagic"}:
        found += [([(r, c), (n - 1 - r, n - 1 - c)], 1, Fraction(2, n), 0) for r, c in everywhere]
    if kinds & {"compact", "most-perfect", "franklin"}:
        for r, c in everywhere:
            found.append(([((r + i) % n, (c + j) % n) for i in (0, 1) for j in (0, 1)], 1, Fraction(4, n), 0))
    if "most-perfect" in kinds:
        found += [
            ([(r, c), ((r + n // 2) % n, (c + n // 2) % n)], 1, Fraction(2, n), 0) for r, c in everywhere
        ]
    for start in range(1, (n - 1) // 2) if "concentric" in kinds else ():
        inner = range(start, n - start)
        lines = [[(r, c) for c in inner] for r in inner] + [[(r, c) for r in inner] for c in inner]
        lines += [[(i, i) for i in inner], [(i, n - 1 - i) for i in inner]]
        found += [(line, 1, Fraction(len(inner), n), 0) for line in lines]
    if "franklin" in kinds:
        for line in lines_across(n):
            found += [(half, 1, Fraction(1, 2), 0) for half in (line[: n // 2], line[n // 2 :])]
        for k, sign in product(span, (1, -1)):
            bent = [((k + sign * min(i, n - 1 - i)) % n, i) for i in span]
            found += [(bent, 1, 1, 0), ([(c, r) for r, c in bent], 1, 1, 0)]
    if "multiplicative" in kinds:
        found = [(cells, PRODUCT, share, 0) for cells, _, share, _ in found]
    for extra in problem.sums:
        found.append((list(extra.cells), 1, *((extra.share, 0) if extra.total is None else (0, extra.total))))
    return found


@cache
def all_squares(problem):
    """Every square as a flat tuple: those that backtracking finds, less those that break a condition."""
    n = problem.order
    letters = [[r * n + c for r, c in cells] for cells in problem.unknowns.values()]
    return frozenset(
        square
        for square in _backtrack(problem)
        if all(obeys(condition, n, square) for condition in problem.where)
        and all(len({square[cell] for cell in cells}) == 1 for cells in letters)
    )


def _backtrack(problem):
    """The first row is filled first, since it sets the line sum. Clues come before that."""
    n, grid, found = problem.order, {}, set()
    scale = problem.numbers.scale
    supply = Counter(v if scale == 1 else Fraction(v, scale) for v in problem.numbers.multiset().tolist())
    clues, everywhere = dict(problem.givens), [(r, c) for r in range(n) for c in range(n)]
    order = sorted(everywhere, key=lambda cell: cell not in clues)
    free = "free" in problem.kinds
    assert not free or problem.sum is not None or not any(rule[2] for rule in rules(problem))
    ending = {cell: [] for cell in order}
    for rule in rules(problem):
        ending[max(rule[0] + ([] if free else everywhere[:n]), key=order.index)].append(rule)

    def holds(cells, power, share, total):
        if power == PRODUCT:
            first_row, share = math.prod(grid[0, c] for c in range(n)), Fraction(share)
            same = math.prod(grid[cell] for cell in cells) ** share.denominator == first_row**share.numerator
            return same and problem.sum in (None, first_row)
        found = sum(grid[cell] ** power for cell in cells)
        if free or not share:
            return found == share * (problem.sum or 0) + total
        first_row = sum(grid[0, c] ** power for c in range(n))
        return (power > 1 or problem.sum in (None, first_row)) and found == share * first_row + total

    def fill(index):
        if index == n * n:
            found.add(tuple(grid[cell] for cell in everywhere))
            return
        cell = order[index]
        for value in [clues[cell]] if cell in clues else supply:
            if problem.repeats or supply[value]:
                grid[cell] = value
                supply[value] -= 1
                if all(holds(*rule) for rule in ending[cell]):
                    fill(index + 1)
                supply[value] += 1

    fill(0)
    return found


def equations(problem, move):
    """The moved first-power rules as rows over (cells, line sum, 1)."""
    n = problem.order
    known = problem.line_sum()
    rows = [] if known is None else [[0] * n * n + [1, -known]]
    for cells, power, share, total in rules(problem):
        moved = [move(cell) for cell in cells]
        rows += [[moved.count(divmod(i, n)) for i in range(n * n)] + [-share, -total]] * (power == 1)
    return rows


def turns(problem):
    """The rotations and reflections that keep the clues, and under which the extra sums still follow.

    With conditions, whether they follow is a matter of how hard one looks: see `classes_under`.
    """
    last, kept = problem.order - 1, []
    for swap, down, across in product((False, True), repeat=3):

        def turn(cell, swap=swap, down=down, across=across):
            r, c = cell[::-1] if swap else cell
            return last - r if down else r, last - c if across else c

        def rank(*moves):
            return Matrix([row for move in moves for row in equations(problem, move)]).to_DM().rank()

        same_clues = {turn(cell): value for cell, value in problem.givens.items()} == dict(problem.givens)
        if same_clues and (not problem.sums or rank(turn) == rank(turn, tuple)):
            kept.append(turn)
    return kept


def least_of_classes(problem):
    n = problem.order
    moves = [[r * n + c for r, c in (turn(divmod(i, n)) for i in range(n * n))] for turn in turns(problem)]
    return classes_under(problem, moves)


def classes_under(problem, moves):
    """The least square of each class under these permutations of the cells, which must keep the squares."""
    squares = all_squares(problem)
    assert all(tuple(square[i] for i in move) in squares for square in squares for move in moves)
    least = {min(tuple(square[i] for i in move) for move in moves) for square in squares}
    fixed = sum(tuple(square[i] for i in move) == square for square in squares for move in moves)
    assert len(least) * len(moves) == fixed  # Burnside's lemma
    return least


_DURER = [16, 3, 2, 13, 5, 10, 11, 8, 9, 6, 7, 12, 4, 15, 14, 1]
_PANDIAGONAL = [1, 8, 13, 12, 14, 11, 2, 7, 4, 5, 16, 9, 15, 10, 3, 6]
_LO_SHU = [2, 7, 6, 9, 5, 1, 4, 3, 8]
_ULTRAMAGIC = [1, 15, 22, 18, 9, 23, 19, 6, 5, 12, 10, 2, 13, 24, 16, 14, 21, 20, 7, 3, 17, 8, 4, 11, 25]
_PRODUCTS = {2: [1, 2, 2, 1], 3: [12, 1, 18, 9, 6, 4, 2, 36, 3]}
_PRODUCTS[4] = [(1, 2, 3, 6)[(v - 1) // 4] * (1, 4, 5, 7)[(v - 1) % 4] for v in _PANDIAGONAL]


@st.composite
def problems(draw, conditions=False, kinds=False):
    """Problems that `all_squares` answers in a blink. Most grow from a square, so most have answers.

    With `conditions` each has one to three, and with `kinds` each is free, multiplicative, trimagic or franklin.
    """
    problem, known = draw(_of_later_kinds() if kinds else _of_first_kinds())
    if not conditions:
        return problem
    uses_sum = not {"free", "multiplicative"} & set(problem.kinds)
    where = draw(st.lists(conditions_for(known, uses_sum), min_size=1, max_size=3))
    return problem.replace(where=where)


@st.composite
def expressions(draw, n, uses_sum=True):
    cells = draw(st.lists(st.integers(0, n * n - 1), min_size=1, max_size=3))
    names = [f"r{cell // n + 1}c{cell % n + 1}" for cell in cells]
    if uses_sum and draw(st.integers(0, 3)) == 0:
        names = ["S", *names[1:]]
    return " + ".join(draw(st.sampled_from(["", "", "", "-", "2*", "-3*", "1/2*"])) + name for name in names)


@st.composite
def conditions_for(draw, known, uses_sum=True):
    """A condition that the flat square `known` meets or nearly meets."""
    n = math.isqrt(len(known))
    cell = st.sampled_from([f"r{r}c{c}" for r in range(1, n + 1) for c in range(1, n + 1)])
    corners = f"r1c1,r1c{n},r{n}c1,r{n}c{n}"  # these keep every symmetry
    style = draw(st.sampled_from(["bound", "bound", "bound", "chain", "in", "in"]))
    if style == "chain":
        chain = sorted(
            draw(st.lists(cell, min_size=2, max_size=3)), key=lambda name: value_of(name, n, known)
        )
        return draw(st.sampled_from([" < ", " <= ", " != "])).join(chain)
    if style == "in":
        places = draw(st.one_of(cell, st.just(corners), st.tuples(cell, cell).map(":".join)))
        low, high = sorted(draw(st.lists(st.sampled_from(known), min_size=2, max_size=2)))
        listed = ",".join(map(str, draw(st.lists(st.sampled_from(known), min_size=1, max_size=8))))
        texts = [f"{places} in {numbers}" for numbers in ("odd", "even", f"{low}..{high}", listed)]
        return draw(st.sampled_from(texts + 3 * [text for text in texts if obeys(text, n, known)]))
    left = draw(st.one_of(expressions(n, uses_sum), st.just(corners.replace(",", " + "))))
    right = value_of(left, n, known) + draw(st.sampled_from([0, 0, 0, 1, -1]))
    return f"{left} {draw(st.sampled_from(list(_SIGNS)))} {right}"


def _clues(draw, known, blanks):
    """All but a few cells of a flat square."""
    n = math.isqrt(len(known))
    open_cells = draw(st.permutations(range(n * n)))[:blanks]
    return {divmod(cell, n): known[cell] for cell in range(n * n) if cell not in open_cells}


@st.composite
def _of_later_kinds(draw):
    kind = draw(st.sampled_from(["free", "multiplicative", "trimagic", "franklin"]))
    others = draw(st.sampled_from([[], ["semi-magic"], ["semi-magic"], ["associative"], ["pandiagonal"]]))
    if kind == "multiplicative":
        n = draw(st.sampled_from([2, 3, 3, 3, 4]))
        known, repeats = _PRODUCTS[n], n == 2 or (n == 3 and draw(st.booleans()))
        numbers = known + draw(st.lists(st.integers(1, 40), max_size=1))
        givens = _clues(draw, known, min(7, n * n) if n == 4 else n * n - draw(st.integers(0, 2)))
        line_product = draw(st.sampled_from([None, None, math.prod(known[:n])]))
        return Problem(n, [kind, *others], givens, numbers, line_product, repeats), known
    if kind == "free":
        n, repeats = draw(st.sampled_from([2, 2, 3])), draw(st.booleans())
        known = [v % 3 - 1 for v in _LO_SHU[: n * n]] if repeats else _LO_SHU[: n * n]
        lines = draw(st.lists(st.sampled_from(lines_across(n)), max_size=3))
        sums = [ExtraSum(tuple(line), sum(known[r * n + c] for r, c in line)) for line in lines]
        return Problem(n, [kind], _clues(draw, known, 5), known, None, repeats, sums), known
    n = 4 if kind == "franklin" else draw(st.sampled_from([2, 3, 3, 4]))
    known = {2: [-1, 1, 1, -1], 3: [v % 3 - 1 for v in _LO_SHU], 4: [v % 2 for v in _PANDIAGONAL]}[n]
    if kind == "franklin":
        known = [(r + c) % 2 for r in range(4) for c in range(4)]
    givens = _clues(draw, known, n * n - draw(st.integers(0, 2)))
    return Problem(n, [kind, *others], givens, known, None, draw(st.booleans())), known


@st.composite
def _of_first_kinds(draw):
    n = draw(st.sampled_from([3, 3, 3, 3, 4, 4, 4, 5, 2, 1]))
    fours = draw(st.sampled_from([_DURER, _PANDIAGONAL]))
    known = {1: [1], 2: [1, 2, 2, 1], 3: _LO_SHU, 4: fours, 5: _ULTRAMAGIC}[n]
    style = draw(st.sampled_from(["exact", "exact", "duplicates", "pool", "repeats", "magnitudes"]))
    if style == "magnitudes":  # each square here stays magic when the numbers with one last digit grow
        known = [value + 10**9 * (value % max(n, 2) == 0) for value in known]
    if style in ("duplicates", "repeats"):  # one digit of a magic square's numbers is nearly always magic too
        base = draw(
            st.sampled_from([n, 2] if n == 4 and style == "duplicates" else [2 if n == 4 else max(n, 2)])
        )
        known = [(value - 1) % base for value in known]
    scales = [1] if style == "magnitudes" else [1, 1, 1, 3, -2, 10**6]
    scale, shift = draw(st.sampled_from(scales)), draw(st.integers(-6, 3))
    known = [value * scale + shift for value in known]
    numbers = list(known)
    if style not in ("exact", "magnitudes") and n < 4:
        numbers += [value * scale + shift for value in draw(st.lists(st.integers(0, 11), max_size=2))]
    names = ["semi-magic", "semi-magic", "associative", "pandiagonal", "compact", "ultramagic", "bimagic"]
    if style == "magnitudes":
        names.remove("bimagic")  # squared, these numbers are past the limit
    kinds = draw(st.lists(st.sampled_from(names + ["most-perfect"] * (n % 2 == 0)), max_size=2))
    kinds = kinds if draw(st.booleans()) else []
    cells = set(draw(st.lists(st.integers(0, n * n - 1), max_size=min(3, n))))
    if n == 4 and len(set(known)) > 2:  # enough clues to keep plain backtracking short
        cells |= draw(st.sampled_from([{0, 1, 2, 3, 5}, {0, 3, 5, 6, 9, 10, 12, 15}, {0, 1, 4, 5, 6, 9}]))
    if n == 5:
        cells = set(draw(st.permutations(range(25)))[: draw(st.integers(16, 20))])
    givens = {divmod(cell, n): known[cell] for cell in cells}
    if givens and draw(st.integers(0, 7)) == 0:
        givens[min(givens)] = draw(st.sampled_from(numbers))
    sums = []
    if draw(st.integers(0, 4)) == 0:
        chosen = sorted(draw(st.sets(st.integers(0, n * n - 1), min_size=1, max_size=4)))
        total = draw(st.sampled_from([sum(known[cell] for cell in chosen), None]))
        sums = [ExtraSum(tuple(divmod(cell, n) for cell in chosen), total, Fraction(len(chosen), n))]
    line_sum = draw(st.sampled_from([None, None, None, sum(known[:n]), sum(known[:n]), sum(known[:n]) + 1]))
    return Problem(n, kinds, givens, numbers, line_sum, style == "repeats", sums), known
