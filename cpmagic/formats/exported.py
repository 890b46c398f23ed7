"""The facts in the top comments of an exported file, by which it is a problem too."""

import io
import json
import logging
import re
from typing import Any, NamedTuple, TextIO

from cpmagic.formats.model import Model
from cpmagic.problem import Problem
from cpmagic.support.errors import InputError, LimitError, quoted
from cpmagic.support.limits import MAX_FILE_BYTES
from cpmagic.support.version import __version__

NEWEST_FORMAT = 2
MARK = "cpmagic"

_FORMATS_BY_SIGN = {"c": "dimacs", "*": "opb", "%": "minizinc", "#": "cpsat-text"}
_FACT = re.compile(rf"\s*([c*%#])\s+{MARK}\s+(\S+)\s+(.*\S)")
_OPENING = re.compile(rf"[c*%#]\s+{MARK}\s+format\s+\d".encode())
_LONGEST_LINE = MAX_FILE_BYTES // 4


class Facts(NamedTuple):
    """Comments of the form `cpmagic KEY JSON`. `format` is the file's, as `export` names it."""

    format: str
    texts: dict[str, str]

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        """The value of a key, which must be there unless it has a default."""
        if key not in self.texts and default is not None:
            return default
        try:
            value = json.loads(self.texts[key])
        except (KeyError, ValueError, RecursionError):
            value = None
        if type(value) is not kind:
            raise InputError(f'the comment "{MARK} {key}" is missing or damaged')
        return value

    def problem(self) -> Problem:
        if not self.texts:
            raise InputError(
                f'no "{MARK}" comments say what the variables mean; use a file from `cpmagic.export`'
            )
        if not 1 <= self.get("format", int) <= NEWEST_FORMAT:
            raise InputError(
                f"the file has format {quoted(self.texts['format'])}, and cpmagic {__version__} "
                f"reads formats up to {NEWEST_FORMAT}; a later release may read it"
            )
        return Problem.from_dict(self.get("problem", dict))

    def part(self) -> str:
        """Such as "part 2 of 8", or nothing for a whole formula."""
        ends = " of ".join(quoted(end)[1:-1] for end in self.get("part", list, [])[:2])
        return f"part {ends}" if ends else ""


def read_line(stream: TextIO) -> str:
    line = stream.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE:
        raise LimitError(f"a line is past the limit of {_LONGEST_LINE >> 20} MB")
    return line


def read_facts(stream: TextIO) -> tuple[Facts, str]:
    """Reads the top comments. Returns their facts, and the line that follows them."""
    sign, texts, room = "c", {}, MAX_FILE_BYTES
    while (line := read_line(stream)) and line.lstrip()[:1] in ("", *_FORMATS_BY_SIGN):
        if fact := _FACT.match(line):
            sign, texts[fact[2]] = fact[1], fact[3]
        room -= max(len(line), 128)  # so that a flood of short lines is refused as soon
        if room < 0:
            raise LimitError(f"the comments are past the limit of {MAX_FILE_BYTES >> 20} MB")
    return Facts(_FORMATS_BY_SIGN[sign], texts), line


def exported_model(data: bytes) -> Model | None:
    """The problem and title at the top of a file that `export` wrote. None for any other file."""
    if not _OPENING.search(data[:1000]):
        return None
    facts, _ = read_facts(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace"))
    if part := facts.part():
        logging.getLogger("cpmagic").info(f"This formula is {part}. Taking the whole problem.")
    return Model(facts.problem(), facts.get("title", str, ""))
