"""DIMACS CNF, written and read a block at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TextIO

import numpy as np

from cpmagic.formats.exported import read_line
from cpmagic.formulas.compiler import Cnf
from cpmagic.formulas.formula import MAX_CLAUSES, Block, shuffled
from cpmagic.formulas.header import Origin, comments
from cpmagic.formulas.variables import VariableMap
from cpmagic.support.errors import InputError, LimitError, quoted

# Twice what `export` writes, to leave room for users' own clauses.
MAX_READ = 2 * MAX_CLAUSES

_CHUNK = 2**20  # literals written, or characters read, at a time
_SHOWN_A_LINE = 7000  # variables, which keeps a line under the 65,536 characters that drat-trim buffers
_COMMENT = re.compile(r"^[ \t]*c.*", re.MULTILINE)


def _clause_lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        for start in range(0, len(block), _CHUNK):
            literals = tuple(block[start : start + _CHUNK].tolist())
            yield (" %d" * len(literals) % literals + " ").replace(" 0 ", " 0\n")[1:]


def bare_dimacs(variables: int, clauses: int, blocks: Iterable[Block]) -> Iterator[str]:
    """A formula without comments. `clauses` is the exact count."""
    yield f"p cnf {variables} {clauses}\n"
    yield from _clause_lines(blocks)


def dimacs(cnf: Cnf, origin: Origin, amo: str, shuffle: int | None = None) -> Iterator[str]:
    """The text of a whole file. With `shuffle`, a seed, the variables and clauses are in a random order."""
    cells, blocks = cnf.map, cnf.blocks()
    options: dict[str, object] = {"encoding": cnf.encoding, "amo": amo}
    if shuffle is not None:
        random = np.random.default_rng(shuffle)
        renaming = np.r_[0, 1 + random.permutation(cnf.variables)]
        renamed = np.concatenate([np.sign(block) * renaming[abs(block)].astype(np.int32) for block in blocks])
        cells, blocks = replace(cells, renaming=renaming), shuffled(renamed, random)
        options["shuffle"] = shuffle
    # Every comment stands above the "p cnf" line, since Sat4j refuses any below it.
    yield "c t pmc\n"  # tells model counters that this is a projected count
    yield from (f"c {line}\n" for line in comments(origin, cells, options))
    projection = np.sort(cells.table, axis=None)
    for start in range(0, cells.count, _SHOWN_A_LINE):
        yield f"c p show {' '.join(map(str, projection[start : start + _SHOWN_A_LINE].tolist()))} 0\n"
    yield from bare_dimacs(cnf.variables, cnf.formula.survey.clauses, blocks)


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


class Clauses:
    """What follows the top comments of a DIMACS file, from its "p cnf" `line`. It can be read once."""

    def __init__(self, stream: TextIO, line: str, cells: VariableMap) -> None:
        self._stream = stream
        sizes = re.fullmatch(r"\s*p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})\s*", line)
        if not sizes:
            found = f"{quoted(line.strip())} stands in its place" if line else "the file ends before it"
            raise InputError(f'a DIMACS formula needs a "p cnf" line after its comments, but {found}')
        self.variables, self.count = int(sizes[1]), int(sizes[2])
        if max(self.variables, self.count) > MAX_READ:
            raise LimitError(f"the formula is past the limit of {MAX_READ:,} variables or clauses")
        if self.variables < cells.table.max():
            raise InputError('the "p cnf" line has fewer variables than the comments name')

    def blocks(self) -> Iterator[Block]:
        count, open_clause = 0, np.zeros(0, np.int32)
        while text := self._stream.read(_CHUNK) + read_line(self._stream):
            text = text.removesuffix("-")  # the end of a file that was cut short
            literals = np.r_[open_clause, parse_literals(_COMMENT.sub("", text) if "c" in text else text)]
            ends = np.flatnonzero(literals == 0) + 1
            block, open_clause = np.split(literals, [ends.max(initial=0)])
            count += len(ends)
            if (
                count > self.count
                or max(abs(literals).max(initial=0), len(open_clause) // 2) > self.variables
            ):
                raise InputError('the formula has more clauses or variables than its "p cnf" line says')
            yield block
        if count < self.count or len(open_clause):
            raise InputError(f"the formula is truncated: it ends after {count:,} of {self.count:,} clauses")
