"""Breadth-first search, one layer of buckets at a time."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from typing import NamedTuple

import numpy as np

from cpmagic.cube.buckets import PACKED, Buckets, Links, Product
from cpmagic.cube.geometry import SOLVED, Array
from cpmagic.cube.group import Group
from cpmagic.cube.memory import resident
from cpmagic.cube.notation import Move
from cpmagic.cube.results import Level
from cpmagic.support.errors import WrongAnswerError
from cpmagic.support.run import Run, in_background

PART = 2**19  # states carried in one call of a kernel, unless a single bucket takes more

# A step is undone by three more like it, so it never leads further back than the last four layers.
LOOK_BACK = 4


class Stopped(Exception):
    """The run was stopped in the middle of a sweep."""


class Layer(NamedTuple):
    """The stored states at one distance. Bucket b's are `states[spans[b, 0] : spans[b, 1]]`."""

    states: Array
    spans: Array

    @property
    def sizes(self) -> Array:
        return self.spans[:, 1] - self.spans[:, 0]


def table_slots(states: Array) -> Array:
    """The size of a hash table for so many states: roomy while it fits in cache, then tighter."""
    slots: Array = np.maximum(states + states // 2, np.minimum(6 * states, 2**16)) + 1
    return slots


class Search:
    """A search from the solved state. It forgets the layers that it is done with unless it `remembers`."""

    def __init__(self, group: Group, steps: list[Move], run: Run, remembers: bool = False) -> None:
        self.order, self.run, self.remembers = group.order, run, remembers
        self.look_back = 2 if all(step.inverse in steps for step in steps) else LOOK_BACK
        states = np.array([group.state(step) for step in steps])
        self.buckets = Buckets(group, states)
        self.links = self.buckets.links([Product(SOLVED, state) for state in states])
        self.reachable = self._reachable_buckets()
        self.capacity = self.order // int(self.buckets.weights[self.reachable].sum())  # of each bucket

        self._no_layer = Layer(np.empty(0, PACKED), np.zeros((len(self.buckets), 2), np.int64))
        self.layers = [Layer(self.buckets.pack(SOLVED)[1], self._no_layer.spans.copy())]
        self.layers[0].spans[0] = 0, 1
        self.sizes = [self.layers[0].sizes]
        self.levels = [Level(0, 1, None, 0.0, resident(), 1, PACKED.itemsize, kept=True)]
        self.task, self.fraction = "", 0.0  # the sweep under way

    def _reachable_buckets(self) -> Array:
        reached = np.arange(len(self.buckets)) == 0
        while (new := reached[self.links.source].any(axis=1) & ~reached).any():
            reached |= new
        return np.flatnonzero(reached)

    @property
    def depth(self) -> int:
        return len(self.levels) - 1

    @property
    def unseen(self) -> int:
        return self.order - sum(level.states for level in self.levels)

    def arriving(self, depth: int, links: Links) -> Array:
        """How many states `links` bring to each bucket from the layer at `depth`."""
        counts: Array = self.sizes[depth][links.source].sum(axis=1)
        return counts

    def has(self, depth: int, state: Array) -> bool:
        """Whether `state` is at that distance, for a layer that is still held."""
        bucket, record = self.buckets.pack(state)
        layer = self.layers[depth]
        return bool((layer.states[slice(*layer.spans[bucket])] == record).any())

    def advance(self, keep: bool = True) -> None:
        """Count the next layer. Without `keep` it takes no memory, and the search cannot go on."""
        from cpmagic.cube.kernels.sweep import expand

        start = time.perf_counter()
        recent = self.layers[::-1][: self.look_back]
        layers, spans = _for_kernel(recent + [self._no_layer] * (LOOK_BACK - len(recent)))
        arriving = self.arriving(self.depth, self.links)
        room = np.minimum(arriving, self.capacity - sum(self.sizes))
        slots = table_slots(room + sum(layer.sizes for layer in recent))
        store, new_spans, lock = bytearray(), self._no_layer.spans.copy(), threading.Lock()

        def fill(buckets: Array) -> None:
            space, out = np.empty(slots[buckets].max(), PACKED), np.empty(room[buckets].sum() + 1, PACKED)
            sizes = expand(buckets, slots, layers, spans, self.links, space, out, self.run.flag)
            if self.run.stopped:
                raise Stopped
            with lock:
                stops = len(store) // PACKED.itemsize + sizes.cumsum()
                new_spans[buckets] = np.column_stack([stops - sizes, stops])
                if keep:  # a bytearray grows in place, where joining arrays would need twice the memory
                    store.extend(out[: sizes.sum()].view(np.uint8).data)

        self._sweep(f"depth {self.depth + 1}", np.where(room > 0, arriving, 0), fill)
        self._record(Layer(np.frombuffer(store, PACKED), new_spans), time.perf_counter() - start, keep)

    def _record(self, layer: Layer, seconds: float, kept: bool) -> None:
        states = int(layer.sizes @ self.buckets.weights)
        if not 0 < states <= self.unseen:
            raise WrongAnswerError(f"the search disagrees with the group's order at depth {self.depth + 1}")
        self.layers.append(layer)
        self.sizes.append(layer.sizes)
        growth, stored = states / self.levels[-1].states, int(layer.sizes.sum())
        self.levels.append(
            Level(self.depth + 1, states, growth, seconds, resident(), stored, stored * PACKED.itemsize, kept)
        )
        if not self.remembers and self.depth >= self.look_back:
            self.layers[self.depth - self.look_back] = self._no_layer

    def meet(self, near: int, far: int, links: Links) -> Array | None:
        """A state at distance `far` that `links` bring from one at distance `near`, if there is any."""
        from cpmagic.cube.kernels.sweep import meet

        layers, spans = _for_kernel([self.layers[near], self.layers[far]])
        slots = table_slots(2 * self.sizes[far])  # most look-ups fail, and those are slow in a full table
        found: dict[int, Array] = {}

        def look(buckets: Array) -> None:
            if found and min(found.copy()) < buckets[0]:
                return
            space, out = np.empty(slots[buckets].max(), PACKED), np.empty(1, PACKED)
            bucket = meet(buckets, slots, layers, spans, links, space, out, self.run.flag)
            if self.run.stopped:
                raise Stopped
            if bucket >= 0:
                found[bucket] = self.buckets.unpack(bucket, out[0])

        work = np.where(self.sizes[far] > 0, self.arriving(near, links), 0)
        self._sweep(f"solutions of {near + far} steps", work, look)
        return found[min(found)] if found else None  # the first, so that no race decides the answer

    def _sweep(self, task: str, work: Array, do: Callable[[Array], None]) -> None:
        """Share out among the workers the buckets that have `work`, in parts of about equal size."""
        self.task, self.fraction = task, 0.0
        buckets = np.flatnonzero(work)
        if not len(buckets):
            return
        done = work[buckets].cumsum()
        starts = np.flatnonzero(np.diff((done - work[buckets]) // PART)) + 1
        parts = zip(np.split(buckets, starts), [0, *done[starts - 1] / done[-1]], strict=True)
        queue = iter(list(parts))

        def worker() -> None:
            try:
                for part, self.fraction in queue:
                    do(part)
            finally:
                for _ in queue:  # after a failure, leave nothing for the others to start
                    pass

        workers = [in_background(worker) for _ in range(min(self.run.workers, len(starts) + 1))]
        wait(workers)
        for each in workers:
            each.result()


def _for_kernel(layers: list[Layer]) -> tuple[tuple[Array, ...], Array]:
    return tuple(layer.states for layer in layers), np.array([layer.spans for layer in layers])
