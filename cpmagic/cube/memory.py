"""How much memory this process has, and how much more it may take."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")

# By controller (none in cgroup v2): the limit's file, the usage's file, and the statistic for the
# part of the usage that is file cache, which the kernel gives back on demand.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def resident() -> int:
    return int(psutil.Process().memory_info().rss)


def available() -> int:
    """Free bytes: the least that the machine, the process's cgroups and `ulimit -v` allow."""
    free = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        free.extend(_cgroup_headroom())
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            free.append(limit - process.memory_info().vms)
    return max(0, int(min(free)))


def _cgroup_headroom() -> Iterator[int]:
    """A limit on any enclosing cgroup binds too, so each one that has a limit is asked."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controller, path = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit, usage, cache = _CGROUP_FILES[controller]
        own = Path(path.lstrip("/"))
        for folder in (CGROUPS / controller / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # not mounted here, or the limit is "max"
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                used = int((folder / usage).read_text()) - int(statistics.get(cache, 0))
                yield int((folder / limit).read_text()) - used


def in_units(size: float) -> str:
    """A number of bytes in the unit that a person would choose."""
    for unit, scale in (("PB", 1e15), ("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size:.0f} B"
