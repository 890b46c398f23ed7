"""Single numbers, and stepped and endless sets of them."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from cpmagic import InputError, LimitError, Problem
from cpmagic.analysis.form import normal_form
from cpmagic.numbers import Notation, Numbers, exact


@pytest.mark.parametrize(
    "value", ["1.5", "1,5", "3/2", "1 1/2", "1½", "1 ½", "３／２", "+1.50", 1.5, Decimal("1.5")]
)
def test_one_and_a_half(value):
    assert exact(value, "it") == Fraction(3, 2)


@pytest.mark.parametrize(
    "value", ["1.000", "1,250", "10²", "1/0", "1e5", "1.2.3", "", 1 / 3, True, None, float("inf")]
)
def test_doubtful_numbers_are_refused(value):
    with pytest.raises(InputError):
        exact(value, "it")


@pytest.mark.parametrize(
    ("clues", "wanted"),
    [
        (["1.70", "2"], ["-1.50", "2.00", "0.125", "1/3"]),
        (["0,8"], ["-1,5", "2,0", "0,125", "1/3"]),
        (["5/12", "0.5"], ["-3/2", "2", "1/8", "1/3"]),
        (["1½"], ["-1 1/2", "2", "1/8", "1/3"]),
    ],
)
def test_numbers_are_spelled_as_the_clues_were(clues, wanted):
    numbers = [Fraction(-3, 2), 2, Fraction(1, 8), Fraction(1, 3)]
    assert [Notation.of(clues).spell(number) for number in numbers] == wanted
    assert [exact(text, "it") for text in wanted] == numbers


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("2,4,...,10", "2,4,6,8,10"),
        ("2,4...10", "2,4,6,8,10"),
        ("0, 2, 4, …, 8, 20", "0,2,4,6,8,20"),
        ("9,6,...,-3", "-3,0,3,6,9"),
        ("2,4..6", "2,4..6"),
        ("1...4", "1..4"),
        ("1,2,3,...,9", "1..9"),
        ("odd:-2..6", "-1,1,3,5"),
        ("even:1..7", "2,4,6"),
        ("squares:0..20", "0..1,4,9,16"),
        ("primes:..12", "2..3,5,7,11"),
        ("1/4,1/2,...,1", "1/4,1/2,3/4,1"),
        ("0.5,1..2", "1/2,1,2"),
        ("0,5; 1,5", "1/2,3/2"),
        ("½, 1 1/2", "1/2,3/2"),
        ("1..10,000", "1..10000"),
        ("1,000..1,000,000", "1000..1000000"),
        ("1..10 000", "1..10000"),
        ("1..8,100", "1..8,100"),
    ],
)
def test_texts(text, wanted):
    assert str(Numbers.of(text)) == wanted and Numbers.of(wanted) == Numbers.of(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0..1,024", "one number or two"),
        ("1,000,2,000", "one number or two"),
        ("1..10.000", "two readings"),
        ("1,2,4,...,64", "no one step"),
        ("2,4,...,19", "never comes to 19"),
        ("4,2,...", "falls"),
        ("0.5..4.5", "their step"),
        ("any,1", "by itself"),
        ("1..10³", "cannot read"),
        (f"odd:1..{10**12}", "limit"),
        (",".join(f"1/{p}" for p in sympy.primerange(100)), "limit"),
    ],
)
def test_bad_texts(text, cause):
    with pytest.raises(InputError, match=cause):
        Numbers.of(text)


@pytest.mark.parametrize("low", [-5, 1_999_000, 10**15])
def test_primes(low):
    wanted = [number for number in range(low, low + 2000) if sympy.isprime(number)]
    assert Numbers.of(f"primes:{low}..{low + 1999}").values().tolist() == wanted
    probes = np.arange(low, low + 2000)
    assert probes[Numbers.of("primes").copies_of(probes) > 0].tolist() == wanted


ENDLESS = {
    "1..": lambda x: x >= 1 and x % 1 == 0,
    "odd": lambda x: x > 0 and x % 2 == 1,
    "even": lambda x: x > 0 and x % 2 == 0,
    "1,primes": lambda x: x == 1 or (x % 1 == 0 and sympy.isprime(int(x))),
    "squares": lambda x: x in (1, 4, 9, 16, 25, 36),
    "-7,-4,...": lambda x: x >= -7 and x % 3 == 2,
    "1/2,1,...": lambda x: x > 0 and 2 * x % 1 == 0,
}


@given(st.sampled_from(list(ENDLESS)), st.integers(-40, 80), st.integers(0, 60), st.sampled_from([2, 6]))
def test_windows_of_endless_numbers(text, start, width, factor):
    numbers, probes = Numbers.of(text), [Fraction(k, 4) for k in range(start, start + width + 1)]
    wanted = [probe for probe in probes if ENDLESS[text](probe)]
    assert [probe for probe in probes if probe in numbers] == wanted
    assert numbers.within(probes[0], probes[-1]) == (Numbers.of(wanted) if wanted else None)
    scaled = Numbers.of(str(numbers.times(factor)))
    assert [probe for probe in probes if probe * factor in scaled] == wanted


def test_endless_numbers_never_pass_for_finite_ones():
    with pytest.raises(InputError, match="no end"):
        normal_form(Problem(3, numbers="primes"))
    with pytest.raises(LimitError):
        Numbers.of("odd").within(1, 10**12)
    assert [Numbers.of(text).least for text in ("any", "primes:90..", "1,primes")] == [None, 97, 1]
    assert [Numbers.of(text).distinct for text in ("1,primes", "odd,even", "2,primes")] == [True, True, False]
