"""Counted nouns, lists, times and amounts, as messages and tables write them."""

import math
from collections.abc import Iterable


def plural(count: int, noun: str) -> str:
    """Such as "1 class" and "7,040 squares"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}es" if noun.endswith("s") else f"{count:,} {noun}s"


def listed(things: Iterable[object], conjunction: str = "and") -> str:
    """Such as "a, b and c", with each thing once."""
    *rest, last = dict.fromkeys(map(str, things))
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def seconds_text(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.{1 if seconds < 0.00995 else 0}f} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def count_text(count: float) -> str:
    """A measured amount, to three figures once it is large."""
    if count < 99_999.5:
        return f"{count:,.0f}" if count >= 10 or count == int(count) else f"{count:.2g}"
    rounded = float(f"{count:.3g}")
    thousands = int(math.log10(rounded)) // 3
    return f"{rounded / 1000**thousands:.3g}{'kMGT'[thousands - 1]}" if thousands <= 4 else f"{count:.2e}"
