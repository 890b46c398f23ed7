"""The far side of a lane: a process that warms up once, then forks a fresh process for each run.

Heats come in as pickles on standard input. What goes back is lines of JSON, each with some of a
`Record`'s fields, or with `pid` when the clock starts, or with `exit` when the run's process is gone.
"""

import gc
import importlib
import json
import os
import pickle
import resource
import select
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from cpmagic import search
from cpmagic.compare.entries import OwnSearch, Strategy
from cpmagic.compare.results import STATISTICS
from cpmagic.engines import Task
from cpmagic.engines.sat.solvers import SolverCrashError
from cpmagic.numbers import whole
from cpmagic.problem import Problem
from cpmagic.support.errors import CpmagicError, InputError, UnsupportedError, WrongAnswerError, quoted
from cpmagic.verify import as_square, valid

Fields = dict[str, Any]

_RSS_UNIT = 2**20 if sys.platform == "darwin" else 2**10  # ru_maxrss units in a megabyte


class Heat(NamedTuple):
    """One run to be made."""

    problem: Problem
    task: Task
    strategy: Strategy
    seed: int
    time_limit: float


def _by_search(heat: Heat, strategy: str) -> Fields:
    arguments = heat.problem, strategy, heat.seed, heat.time_limit, 1
    fields: Fields
    if heat.task == "count":
        count = search.count(*arguments, checkpoint=False)
        fields = {"status": "complete" if count.complete else "timeout", "ran": count.strategy}
        fields |= {"squares": count.squares, "classes": count.classes, "seconds": count.seconds}
        stats = count.stats
    else:
        answer = search.solve(*arguments, explain=False)
        stopped = "timeout" if answer.seconds >= heat.time_limit else "gave-up"
        fields = {"status": stopped if answer.status == "stopped" else answer.status, "ran": answer.strategy}
        fields |= {"squares": int(answer.square is not None), "seconds": answer.seconds}
        fields["reason"] = None if fields["status"] == "timeout" else answer.reason
        stats = answer.stats
    fields |= {key: int(stats[key]) for key in STATISTICS if key in stats}
    return fields | {key: stats.get(key) for key in ("build_seconds", "first_seconds")}


def _by_own_search(heat: Heat, function: OwnSearch) -> Fields:
    answer = function(heat.problem, heat.seed)
    try:
        if heat.task == "count":
            squares = answer if type(answer) is int else whole(answer, "a count")
            return {"status": "complete", "squares": squares}
        if answer is None:
            return {"status": "impossible", "squares": 0}
        square = as_square(answer)
    except InputError as error:
        raise WrongAnswerError(str(error)) from error
    if len(square) != heat.problem.order or not valid(heat.problem, square.reshape(1, -1))[0]:
        raise WrongAnswerError("the grid does not solve the problem")
    return {"status": "found", "squares": 1}


def _guarded(work: Callable[[], Fields]) -> Fields:
    try:
        return work()
    except SolverCrashError as error:
        return {"status": "crashed", "reason": str(error)}
    except UnsupportedError as error:
        return {"status": "unsupported", "reason": error.reason}
    except InputError as error:
        return {"status": "unsupported", "reason": str(error)}
    except WrongAnswerError as error:
        return {"status": "wrong", "reason": str(error)}
    except MemoryError:
        return {"status": "memory", "reason": "an allocation failed"}
    except Exception as error:
        return {"status": "crashed", "reason": f"{type(error).__name__}: {quoted(error, 200)[1:-1]}"}


def _timed(heat: Heat) -> Fields:
    def cpu() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    strategy, start, cpu_start = heat.strategy, time.perf_counter(), cpu()
    if isinstance(strategy, str):
        fields = _guarded(lambda: _by_search(heat, strategy))
    else:
        fields = _guarded(lambda: _by_own_search(heat, strategy))
    return {"seconds": time.perf_counter() - start, "cpu_seconds": cpu() - cpu_start} | fields


def _warm_up(heat: Heat, rehearsed: set[Strategy]) -> Fields:
    if isinstance(heat.strategy, str):
        search.warm_up(heat.problem, heat.task, heat.strategy)
        if heat.strategy not in rehearsed and "binary=" not in heat.strategy:
            rehearsed.add(heat.strategy)  # a tiny job loads what only a real search imports
            importlib.import_module("numpy.ma")  # which np.unique does on some of its paths
            with suppress(CpmagicError):
                _by_search(heat._replace(problem=Problem(3), time_limit=60), heat.strategy)
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(1)  # a thread that held a lock at the fork would leave it locked for ever
    gc.freeze()  # or a run's first collection would copy every page that it shares
    return {}


def _wait_for(child: int) -> Fields:
    while not (ended := os.wait4(child, os.WNOHANG))[0]:
        if select.select([sys.stdin], [], [], 0.01)[0]:  # nothing is sent during a run: the race has died
            os.killpg(0, signal.SIGKILL)
    return {"exit": os.waitstatus_to_exitcode(ended[1]), "peak_mb": ended[2].ru_maxrss / _RSS_UNIT}


def serve() -> None:
    replies = os.dup(1)
    os.dup2(2, 1)  # a solver's chatter must not get into the replies
    rehearsed: set[Strategy] = set()

    def send(fields: Fields) -> None:
        os.write(replies, json.dumps(fields).encode() + b"\n")

    with suppress(EOFError):
        while True:
            heat = pickle.load(sys.stdin.buffer)
            if failure := _guarded(lambda: _warm_up(heat, rehearsed)):  # noqa: B023
                send(failure | {"exit": 0})
                continue
            if child := os.fork():
                send(_wait_for(child))
                continue
            try:
                send({"pid": os.getpid()})
                send(_timed(heat))
            finally:
                os._exit(0)
    os._exit(0)
