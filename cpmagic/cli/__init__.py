"""The command line: parses, calls, renders. Each command loads when it is named."""

import gc
import importlib
import io
import os
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import click

from cpmagic.cli.common import as_options, note
from cpmagic.support.compiling import COMPILER
from cpmagic.support.errors import CpmagicError, WrongAnswerError
from cpmagic.support.registry import load_plugin
from cpmagic.support.version import __version__

# Each is the function `command` of the module of that name here.
COMMANDS = {
    "solve": "Find one square, or say why there is none.",
    "count": "Count the squares exactly.",
    "list": "Stream every square.",
    "check": "Verify a filled square and name its kinds.",
    "estimate": "Approximate a count that is out of reach.",
    "export": "Write DIMACS CNF, OPB, MiniZinc or a CP-SAT model.",
    "decode": "Turn a solver's answer into verified squares, or check its proof.",
    "generate": "Make puzzles with exactly one answer, or with none.",
    "compare": "Race strategies against each other.",
    "strategies": "List strategies, encodings and SAT solvers.",
    "models": "List the ready models, or print one.",
    "cube": "Explore the Rubik's cube group by breadth-first search.",
}

DONE, NO, BAD_INPUT, STOPPED, FAULT, INTERRUPTED = 0, 1, 2, 3, 70, 130


def _load_plugins(context: click.Context, _option: click.Parameter, paths: tuple[str, ...]) -> None:
    for path in paths:
        load_plugin(path)
        context.meta.setdefault("plugins", []).append(path)


# Every command has it, and so has the group. It is eager, since other options may name what it adds.
_PLUGIN = click.Option(
    ["--plugin"],
    multiple=True,
    metavar="FILE",
    is_eager=True,
    expose_value=False,
    callback=_load_plugins,
    help="Load a Python file that adds kinds, encodings or strategies. Repeatable.",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        if _PLUGIN not in command.params:
            command.params.append(_PLUGIN)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        # Caught here, before click turns them into its own messages and exit codes.
        code = DONE
        try:
            code = super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            return INTERRUPTED
        except BrokenPipeError:
            pass
        except EOFError as error:  # click would take it for Ctrl-D at a prompt
            raise RuntimeError("a file or a pipe ended early") from error
        return code


@click.group(
    cls=_Commands,
    params=[_PLUGIN],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="cpmagic")
def cli() -> None:
    """Put magic squares to SAT and CP solvers. Try: cpmagic count 5"""


def run(arguments: list[str] | None = None) -> int:
    """Run one command and return its exit code. A command's function returns its code."""
    try:
        return cli.main(arguments, "cpmagic", standalone_mode=False) or DONE
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return DONE
    except click.Abort:
        return INTERRUPTED
    except click.NoSuchOption as error:
        negative = error.option_name[1:].isdigit()
        message, code = "the order must be 1 or more" if negative else error.format_message(), BAD_INPUT
    except click.ClickException as error:
        message, code = error.format_message(), BAD_INPUT
    except CpmagicError as error:
        message = as_options(str(error))
        code = FAULT if isinstance(error, WrongAnswerError) else BAD_INPUT
    except MemoryError:
        message, code = "this job needs more memory than the machine has free", BAD_INPUT
    except OSError as error:
        message, code = str(error), BAD_INPUT
    except Exception as error:  # Python's own exit code, 1, would mean "there is no square"
        note(traceback.format_exc().rstrip())
        message, code = (
            f"internal error ({type(error).__name__}), which says nothing about the problem",
            FAULT,
        )
    note(f"cpmagic: {message}")
    return code


def _steady_streams() -> None:
    """Closed streams become empty ones, and a sign that the locale lacks becomes a question mark."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115 - it lives as long as the process
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", write_through=False)


def _stop_politely(caught: list[int]) -> None:
    """`kill`, `timeout` and Slurm then end a command as Ctrl-C does: drafts removed, findings shown."""

    def interrupt(number: int, _frame: object) -> None:
        caught.append(number)
        if len(caught) == 1:  # `timeout` sends its signal twice
            raise KeyboardInterrupt

    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupt)


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on every core
    gc.set_threshold(100_000)  # importing the solvers makes many objects and no garbage
    _steady_streams()
    caught: list[int] = []
    _stop_politely(caught)
    code = run()
    COMPILER.hand_over()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # A stopped solver or compiler may still be running on a daemon thread, which a normal
    # interpreter shutdown can crash into. Every file has been closed by now.
    os._exit(128 + caught[0] if caught else code)
