"""DIMACS CNF, written and read a block at a time."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

import numpy as np

from cpmagic.formulas.compiler import Cnf
from cpmagic.formulas.formula import MAX_CLAUSES, Block
from cpmagic.formulas.header import MARK, Header, Origin, comments
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_FILE_BYTES

# Twice what `export` writes, to leave room for users' own clauses.
MAX_READ = 2 * MAX_CLAUSES

_CHUNK = 2**20  # literals written, or characters read, at a time
_COMMENT = re.compile(r"^[ \t]*c.*", re.MULTILINE)


def clause_lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        for start in range(0, len(block), _CHUNK):
            literals = tuple(block[start : start + _CHUNK].tolist())
            yield (" %d" * len(literals) % literals + " ").replace(" 0 ", " 0\n")[1:]


def dimacs(cnf: Cnf, clauses: int, origin: Origin, amo: str) -> Iterator[str]:
    """The text of a whole file. `clauses` is the formula's exact count."""
    yield "c t pmc\n"  # tells model counters that this is a projected count
    yield from (f"c {line}\n" for line in comments(origin, cnf.map, {"encoding": cnf.encoding, "amo": amo}))
    yield f"p cnf {cnf.variables} {clauses}\n"
    yield f"c p show {' '.join(map(str, cnf.projection))} 0\n"
    yield from clause_lines(cnf.blocks())


def parse_literals(text: str) -> Block:
    """Whitespace-separated literals."""
    words = text.split()
    try:
        literals = np.array(words, np.int64)
        if ((literals >= -MAX_READ) & (literals <= MAX_READ)).all():
            return literals.astype(np.int32)
    except (ValueError, OverflowError):
        pass
    stray = next(word for word in words if not re.fullmatch(r"-?\d{1,8}", word) or abs(int(word)) > MAX_READ)
    raise InputError(f"{quoted(stray)} is not a literal")


class Reader:
    """An exported file. Making the reader reads the top; `blocks` reads the rest, once."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        marked, room = [], MAX_FILE_BYTES
        while (line := self._line()) and line.lstrip()[:1] in ("c", ""):
            marked += [fact[1] for fact in [re.match(rf"\s*c\s+{MARK}\s(.*)", line)] if fact]
            room -= max(len(line), 128)  # so that a flood of short lines is refused as soon
            if room < 0:
                raise LimitError(f"the comments are past the limit of {MAX_FILE_BYTES >> 20} MB")
        sizes = re.fullmatch(r"\s*p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})\s*", line)
        if not sizes:
            found = f"{quoted(line.strip())} stands in its place" if line else "the file ends before it"
            raise InputError(f'a DIMACS formula needs a "p cnf" line after its comments, but {found}')
        self.variables, self.clauses = int(sizes[1]), int(sizes[2])
        if max(self.variables, self.clauses) > MAX_READ:
            raise LimitError(f"the formula is past the limit of {MAX_READ:,} variables or clauses")
        self.header = Header.read(marked)
        if self.variables < self.header.map.count:
            raise InputError('the "p cnf" line has fewer variables than the comments name')

    def _line(self) -> str:
        line = self._stream.readline(MAX_FILE_BYTES // 4)
        if len(line) == MAX_FILE_BYTES // 4:
            raise LimitError(f"a line is past the limit of {MAX_FILE_BYTES >> 22} MB")
        return line

    def blocks(self) -> Iterator[Block]:
        count, open_clause = 0, np.zeros(0, np.int32)
        while text := self._stream.read(_CHUNK) + self._line():
            text = text.removesuffix("-")  # the end of a file that was cut short
            literals = np.r_[open_clause, parse_literals(_COMMENT.sub("", text) if "c" in text else text)]
            ends = np.flatnonzero(literals == 0) + 1
            block, open_clause = np.split(literals, [ends.max(initial=0)])
            count += len(ends)
            if (
                count > self.clauses
                or max(abs(literals).max(initial=0), len(open_clause) // 2) > self.variables
            ):
                raise InputError('the formula has more clauses or variables than its "p cnf" line says')
            yield block
        if count < self.clauses or len(open_clause):
            raise InputError(f"the formula is truncated: it ends after {count:,} of {self.clauses:,} clauses")
