"""The exceptions that cpmagic raises on purpose.

A message names an argument as Python does, between backticks: `time_limit`, `fresh=True`. The command
line shows it as the option: --time-limit, --fresh.
"""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType
from typing import Any


class CpmagicError(Exception):
    """The root of the family. The message is one line that names the cause."""


class InputError(CpmagicError, ValueError):
    """A problem, file or option that makes no sense."""


class LimitError(InputError):
    """A job past a stated limit, refused before the work starts."""


class UnsupportedError(InputError):
    """A strategy that cannot do this job, or an extra that is not installed."""

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason or message  # the cause alone, without advice


class WrongAnswerError(CpmagicError):
    """An answer failed verification, and so was not shown."""


class TimeLimitError(CpmagicError):
    """A listing reached its time limit, so the squares that it gave are not all there are."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. `result` holds what had been found."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result


def quoted(text: object, width: int = 40) -> str:
    """Users' text as it may stand in a one-line message."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text)[: width + 1])
    return f'"{shown[:width]}…"' if len(shown) > width else f'"{shown}"'


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not one of `choices`."""
    names = list(choices)
    close = difflib.get_close_matches(str(name)[:100], names, n=1)
    hint = f"did you mean {close[0]}? The choices are" if close else "the choices are"
    return InputError(f"unknown {what} {quoted(name)}; {hint} {', '.join(names)}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only the given extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UnsupportedError(
            f'this needs the {extra} extra: run pip install ".[{extra}]" in a checkout, or pip install {module}'
        ) from error
