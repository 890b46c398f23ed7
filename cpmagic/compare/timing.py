"""The far side of a lane: a worker process that warms up, then forks a fresh process to time each run.

For each `Heat` it sends dicts of a `Record`'s fields: one with `pid` when the clock starts, one with
`status` when it stops, perhaps one with `settings`, and one with `exit` when the run's process is gone.
"""

import gc
import importlib
import logging
import os
import resource
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from cpmagic.analysis.costs import cost_of
from cpmagic.compare.entries import OwnSearch, Strategy, digest
from cpmagic.compare.records import EFFORTS, SIZES
from cpmagic.engines import STRATEGIES, Task, make_engine
from cpmagic.engines.sat.solvers import SolverCrashError
from cpmagic.numbers import whole
from cpmagic.problem import Problem
from cpmagic.result import Count, Solution
from cpmagic.search import choice, counting, solving
from cpmagic.search.finite import finite
from cpmagic.support.errors import CpmagicError, InputError, UnsupportedError, WrongAnswerError, quoted
from cpmagic.support.worker import Channel
from cpmagic.verify import as_square, valid

Fields = dict[str, Any]

_RSS_UNIT = 2**20 if sys.platform == "darwin" else 2**10  # ru_maxrss units in a megabyte


class Heat(NamedTuple):
    """One run to be made. With `logged`, its solver is asked to print what it does."""

    problem: Problem
    task: Task
    strategy: Strategy
    seed: int
    time_limit: float
    logged: bool


def _count_fields(count: Count) -> Fields:
    status = "complete" if count.complete else "timeout"
    return {"status": status, "squares": count.squares, "classes": count.classes}


def _solution_fields(answer: Solution, time_limit: float) -> Fields:
    fields: Fields = {"status": answer.status, "reason": answer.reason, "squares": 0}
    if answer.square is not None:
        fields |= {"squares": 1, "square_digest": digest(answer.square)}
    if answer.status == "stopped" or answer.optimal is False:
        timed_out = answer.seconds >= time_limit
        fields |= {"status": "timeout", "reason": None} if timed_out else {"status": "gave-up"}
    return fields | {"objective": answer.objective, "bound": answer.bound}


def _by_search(heat: Heat, strategy: str) -> Fields:
    arguments = heat.problem, strategy, heat.seed, heat.time_limit, 1
    result: Count | Solution
    if heat.task == "count":
        fields = _count_fields(result := counting.count(*arguments, checkpoint=False))
    else:
        fields = _solution_fields(result := solving.solve(*arguments, explain=False), heat.time_limit)
    fields |= {key: int(result.stats[key]) for key in (*SIZES, *EFFORTS) if key in result.stats}
    fields |= {key: result.stats.get(key) for key in ("build_seconds", "first_seconds")}
    return fields | {"ran": result.strategy}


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
    if heat.problem.objective is None:
        return {"status": "found", "squares": 1}
    cost = cost_of(heat.problem)
    return {"status": "found", "squares": 1, "objective": cost.objective(cost.of(square))}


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
    """`child_seconds` is the CPU time of the programs that the run started and saw to their end."""
    strategy, start, cpu_start = heat.strategy, time.perf_counter(), time.process_time()
    if isinstance(strategy, str):
        fields = _guarded(lambda: _by_search(heat, strategy))
    else:
        fields = _guarded(lambda: _by_own_search(heat, strategy))
    fields |= {"cpu_seconds": time.process_time() - cpu_start, "seconds": time.perf_counter() - start}
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    fields["child_seconds"] = children.ru_utime + children.ru_stime
    return fields | {"peak_mb": max(own.ru_maxrss, children.ru_maxrss) / _RSS_UNIT}


def _settings(heat: Heat, ran: str) -> Fields:
    """What the options came to. It is asked after the run, so that no cache that it fills helps the run."""
    engine = make_engine(ran)
    if heat.task == "solve" and heat.problem.endless:  # it was solved over several ranges, each in its way
        options = engine.options
    else:
        options = engine.resolved(finite(heat.problem), heat.task)
    settings = ",".join(f"{key}={value}" for key, value in options.items() if value)
    return {"settings": settings or None, "solver_version": engine.solver_version()}


def _run(heat: Heat, channel: Channel) -> None:
    if heat.logged:
        log = logging.getLogger("cpmagic.solver")
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.DEBUG)
        log.propagate = False
    channel.send({"pid": os.getpid()})
    fields = _timed(heat)
    sys.stdout.flush()
    channel.send(fields)
    if (ran := fields.get("ran", "")).partition(":")[0] in STRATEGIES:
        with suppress(CpmagicError):
            channel.send(_settings(heat, ran))


def _warm_up(heat: Heat, rehearsed: set[tuple[object, ...]]) -> Fields:
    problem, strategy = heat.problem, heat.strategy
    if isinstance(strategy, str):
        whole_and_finite = Problem(problem.order, problem.kinds) if problem.endless else problem.scaled()
        with suppress(InputError):  # the run will meet the refusal too, unless it is only the stand-in's
            choice.warm_up(whole_and_finite, heat.task, strategy)
        # A tiny job of the same sort loads what only a real search imports.
        sort = strategy, problem.endless, problem.objective is None
        if sort not in rehearsed and "binary=" not in strategy:
            rehearsed.add(sort)
            importlib.import_module("numpy.ma")  # which np.unique does on some of its paths
            objective = "r1c1" if problem.objective else None
            tiny = Problem(3, numbers="1.." if problem.endless else None, sum=15, minimize=objective)
            with suppress(CpmagicError):
                _by_search(heat._replace(problem=tiny, time_limit=60), strategy)
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(1)  # a thread that held a lock at the fork would leave it locked for ever
    gc.freeze()  # or a run's first collection would copy every page that it shares
    return {}


def serve(channel: Channel) -> None:
    rehearsed: set[tuple[object, ...]] = set()
    while True:
        heat = channel.receive()
        if failure := _guarded(partial(_warm_up, heat, rehearsed)):
            channel.send(failure | {"exit": 0})
        elif child := os.fork():
            channel.send({"exit": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])})
        else:
            try:
                _run(heat, channel)
            finally:
                os._exit(0)
