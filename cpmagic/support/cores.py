"""How many cores this process can really use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_GROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if its container has a quota of CPU time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_quotas(_GROUPS, _MEMBERSHIP)])


@cache
def _quotas(groups: Path, membership: Path) -> tuple[int, ...]:
    """In cores, rounded up. Versions 2 and 1 of Linux's control groups keep them in different files."""
    quotas = []
    for folder in _own_groups(groups, membership):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # no quota is written as "max" or -1
                quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return tuple(quotas)


def _own_groups(groups: Path, membership: Path) -> Iterator[Path]:
    """The folders of this process's control groups and of those above them, whose quotas bind it too."""
    with suppress(OSError, ValueError):
        for line in membership.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (groups / controllers / folder for folder in (own, *own.parents))
