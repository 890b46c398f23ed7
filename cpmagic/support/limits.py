"""Limits that several modules share. docs/limits.md states them all."""

MAX_ORDER = 4000

# Cells × (largest number ** highest power). Below this every sum fits in 64 bits with room for
# small coefficients, and stays under the 2**60 from which CP-SAT refuses values.
MAX_MAGNITUDE = 10**17

MAX_PRIME_RANGE = 2_000_000
MAX_FILE_BYTES = 256 * 2**20

# Up to here a problem's equations may be Python objects. Larger problems stay arrays.
MAX_MODEL_ORDER = 100

# Counting and listing derive a search order by exact elimination, which is cubic in the cells.
MAX_COUNT_ORDER = 30
