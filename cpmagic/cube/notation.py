"""Reading and writing moves: R, R2 and R'."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from cpmagic.support.errors import InputError, LimitError, quoted

log = logging.getLogger("cpmagic")

MAX_CHARACTERS = 100_000

_PRIMES = str.maketrans(dict.fromkeys("’‘′ʹʼ´`", "'"))
_WORD = re.compile(r"[^\s,()<>]+")
_MOVE = re.compile(r"([URFDLBurfdlb])(2'|'2|2|'|)")
_QUARTERS = {"": 1, "2": 2, "2'": 2, "'2": 2, "'": 3}


class Move(NamedTuple):
    """One to three clockwise quarter turns of a face."""

    face: str
    quarters: int

    def __str__(self) -> str:
        return self.face + ("", "2", "'")[self.quarters - 1]

    @property
    def inverse(self) -> "Move":
        return Move(self.face, 4 - self.quarters)

    @property
    def powers(self) -> list["Move"]:
        return [self] if self.quarters == 2 else [Move(self.face, quarters) for quarters in (1, 2, 3)]


def spell(moves: Iterable[Move]) -> str:
    return " ".join(map(str, moves))


def parse_moves(text: str) -> list[Move]:
    """Moves, with or without spaces, commas or brackets between them."""
    if not isinstance(text, str):
        raise InputError(f"""moves are written as text such as "R U R'", not as {type(text).__name__}""")
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{len(text):,} characters of moves is past the limit of {MAX_CHARACTERS:,}")
    text = unicodedata.normalize("NFKC", text.translate(_PRIMES))
    all_small = text.islower()
    moves = [move for word in _WORD.findall(text) for move in _parse_word(word, all_small)]
    if all_small:
        log.info("Small letters are read as turns of one face, not as wide turns.")
    return moves


def _parse_word(word: str, all_small: bool) -> list[Move]:
    if _MOVE.sub("", word):
        raise InputError(f"bad move {quoted(word)}: write U, D, L, R, F or B, alone or followed by ' or 2")
    if not all_small and not word.isupper():
        raise InputError(
            f"bad move {quoted(word)}: among capitals a small letter means a wide turn, "
            "and only single faces turn here"
        )
    return [Move(face.upper(), _QUARTERS[suffix]) for face, suffix in _MOVE.findall(word)]
