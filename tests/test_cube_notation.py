import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmagic.cube.notation import MAX_CHARACTERS, Move, parse_moves, spell
from cpmagic.support.errors import InputError, LimitError

moves = st.builds(Move, st.sampled_from("URFDLB"), st.integers(1, 3))


@pytest.mark.parametrize(
    "text",
    ["R U2 F'", "RU2F'", " R,U2,\tF’\n", "r u2 f'", "(R U2') F′", "<R, U'2, F`>", "Ｒ U² F´", "R\u00a0U2 Fʼ"],
)
def test_ways_of_typing_the_same_moves(text):
    assert spell(parse_moves(text)) == "R U2 F'"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("R X U", "X"),
        ("R3", "R3"),
        ("U R''", "R''"),
        ("Rw U", "Rw"),
        ("M2 U", "M2"),
        ("r U R'", "r"),
        ("(R U)2", "2"),
        ("(R U)'", "'"),
        ("[R, U]", "[R"),
        ("R 2", "2"),
    ],
)
def test_a_bad_move_is_named(text, named):
    with pytest.raises(InputError) as caught:
        parse_moves(text)
    assert f'bad move "{named}"' in str(caught.value)


def test_too_long_a_text_is_refused():
    with pytest.raises(LimitError):
        parse_moves("R" * (MAX_CHARACTERS + 1))


@given(st.lists(moves), st.sampled_from(["", " ", ", ", "\r\n"]), st.sampled_from("'’′"), st.booleans())
def test_written_moves_read_back(written, gap, prime, small):
    text = gap.join(map(str, written)).replace("'", prime)
    assert parse_moves(text.lower() if small else text) == written


@given(st.text() | st.text("URFDLBurfw23'’ ,()"))
def test_any_text_is_read_or_refused_in_one_line(text):
    try:
        read = parse_moves(text)
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert parse_moves(spell(read)) == read
