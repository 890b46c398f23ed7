"""Which problems are made of whole lines, and the order in which to lay them."""

from collections.abc import Iterator

from cpmagic.problem import Problem

Line = tuple[int, ...]

MAX_ORDER = 5  # order 6 has 23 million ordered lines
MAX_NUMBERS = 64  # a set of numbers is one word
MAX_NUMBERS_AT_TOP = 45  # at order 5 the table's index grows as the fourth power of this


def refusal(problem: Problem) -> str | None:
    order = problem.order
    if order > MAX_ORDER:
        return f"its table of lines stops at order {MAX_ORDER}"
    most = MAX_NUMBERS_AT_TOP if order == MAX_ORDER else MAX_NUMBERS
    if problem.numbers.different > most:
        return f"at order {order} it takes up to {most} numbers"
    if not problem.distinct:
        return "it needs numbers that are all different"
    if (line_sum := problem.line_sum()) is None:
        return "it needs to know the line sum, so a pool must come with --sum"
    for rules in problem.rules():
        whole = all(len(cells) == len(set(cells)) == order for cells in rules.cells.tolist())
        if not whole or rules.power > 1 or rules.share * line_sum + rules.total != line_sum:
            return f"it takes only rules in which {order} cells add up to the line sum"
    return None


def laying_order(problem: Problem) -> Iterator[tuple[Line, Line]]:
    """Each line's known and new cells: first row, first column, second row and so on.

    A line with fewer blanks goes ahead of its turn, since it branches little and rejects much.
    """
    rows, columns, *others = ([tuple(cells) for cells in rules.cells.tolist()] for rules in problem.rules())
    waiting = [line for pair in zip(rows, columns, strict=True) for line in pair]
    waiting += [line for lines in others for line in lines]
    known = set(problem.givens.cells.tolist())
    while waiting:
        line = min(waiting, key=lambda line: len(set(line) - known))
        waiting.remove(line)
        yield tuple(cell for cell in line if cell in known), tuple(cell for cell in line if cell not in known)
        known.update(line)
