"""Carrying buckets of packed states along their links, and looking them up in a hash table.

A layer is an array of states with `spans`, which gives each bucket's start and stop in it. Each
bucket is built alone in a table of its own, so the work needs no locks and mostly stays in cache.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmagic.cube.kernels.prefetch import prefetch
from cpmagic.support.jit import inline, kernel

Array = NDArray[Any]

EMPTY = -1
BLOCK = 256  # states carried at a time
CACHED = 2**15  # a table of this many slots stays in the processor's near caches


@inline
def _carry(states: Array, links: Any, bucket: int, link: int, block: Array) -> None:
    """Put into `block` what `states`, from the link's source, become in `bucket`."""
    row, corners = links.row[bucket, link], links.corners[links.source[bucket, link]]
    twist_table = links.twists[row]
    for i in range(len(states)):
        packed, twists = states[i]["twists"], 0
        for corner in range(8):
            twists += twist_table[np.uint64(24 * corner + 3 * corners[corner] + (packed >> 2 * corner & 3))]
        block[i]["twists"] = twists
        block[i]["edges"] = 0
    if len(links.edges):
        edge_table = links.edges[row]
        for i in range(len(states)):
            packed, edges = states[i]["edges"], 0
            for edge in range(12):
                edges += edge_table[24 * edge + (packed >> 5 * edge & 31)]
            block[i]["edges"] = edges


@inline
def _home(table: Array, state: Any) -> Any:
    mixed = np.uint64(state["edges"] ^ state["edges"] >> 29) + (np.uint64(state["twists"]) << np.uint64(16))
    return (mixed * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32)


@inline
def _slot(table: Array, state: Any) -> Any:
    """Where `state` is in the table, or else the empty slot where it belongs."""
    slot = _home(table, state)
    while True:
        edges = table[slot]["edges"]
        differs = (edges ^ state["edges"]) | (table[slot]["twists"] ^ state["twists"])
        if min(np.uint64(differs), np.uint64(edges - EMPTY)) == 0:  # one branch to predict, not two
            return slot
        slot = (slot or np.uint64(len(table))) - np.uint64(1)


@inline
def _fetch(table: Array, states: Array) -> None:
    """Ask for a block's slots all at once, so that their cache misses overlap."""
    if len(table) > CACHED:
        for i in range(len(states)):
            prefetch(table, _home(table, states[i]))


@inline
def _clear(table: Array) -> None:
    for slot in range(len(table)):
        table[slot]["edges"] = EMPTY


@inline
def _add(table: Array, states: Array) -> None:
    for start in range(0, len(states), BLOCK):
        block = states[start : start + BLOCK]
        _fetch(table, block)
        for i in range(len(block)):
            table[_slot(table, block[i])] = block[i]


@inline
def _add_new(table: Array, states: Array, out: Array, count: int) -> int:
    """Add `states`, and append to `out[:count]` those that were new. `out` needs one spare place."""
    _fetch(table, states)
    for i in range(len(states)):
        slot = _slot(table, states[i])
        out[count] = states[i]
        count += table[slot]["edges"] == EMPTY
        table[slot] = states[i]
    return count


@kernel
def expand(
    buckets: Array, slots: Array, layers: Any, spans: Array, links: Any, space: Array, out: Array, flag: Array
) -> Array:
    """Write to `out` the neighbours of `layers[0]` in `buckets` that no layer has; say how many each got.

    Bucket b's table is the first `slots[b]` places of `space`, which must be more than it can need.
    """
    sizes = np.empty(len(buckets), np.int64)
    block = np.empty(BLOCK, out.dtype)
    frontier, count = layers[0], 0
    for i, bucket in enumerate(buckets):
        table, before = space[: slots[bucket]], count
        _clear(table)
        for age in range(len(layers)):
            _add(table, layers[age][spans[age, bucket, 0] : spans[age, bucket, 1]])
        for link, source in enumerate(links.source[bucket]):
            stop = spans[0, source, 1]
            for start in range(spans[0, source, 0], stop, BLOCK):
                if flag[0]:
                    return sizes[:0]
                states = frontier[start : min(start + BLOCK, stop)]
                _carry(states, links, bucket, link, block)
                count = _add_new(table, block[: len(states)], out, count)
        sizes[i] = count - before
    return sizes


@kernel
def meet(
    buckets: Array, slots: Array, layers: Any, spans: Array, links: Any, space: Array, out: Array, flag: Array
) -> int:
    """Find a state of `layers[1]` that the links bring from `layers[0]`.

    Returns the first of `buckets` that has one, with the state in `out[0]`, or else -1.
    """
    block = np.empty(BLOCK, out.dtype)
    near, far = layers
    for bucket in buckets:
        table = space[: slots[bucket]]
        _clear(table)
        _add(table, far[spans[1, bucket, 0] : spans[1, bucket, 1]])
        for link, source in enumerate(links.source[bucket]):
            stop = spans[0, source, 1]
            for start in range(spans[0, source, 0], stop, BLOCK):
                if flag[0]:
                    return -1
                states = near[start : min(start + BLOCK, stop)]
                _carry(states, links, bucket, link, block)
                _fetch(table, block[: len(states)])
                for i in range(len(states)):
                    if table[_slot(table, block[i])]["edges"] != EMPTY:
                        out[0] = block[i]
                        return bucket  # type: ignore[no-any-return]
    return -1
