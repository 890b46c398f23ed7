"""Numba's cache of machine code, made safe: whatever is wrong with it costs a compile and no more."""

import logging
import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core import caching, serialize, sigutils

log = logging.getLogger("cpmagic")


class _Checksummed(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would load without a word, and then crash or miscount."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, data = stored
        if zlib.crc32(data) != checksum:
            raise ValueError("it fails its checksum")
        return super().rebuild(context, pickle.loads(data))


class SafeCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception as error:  # unpickling a damaged file can raise anything
            log.debug("cannot load compiled code from %s: %r", self.cache_path, error)
            with suppress(OSError):
                self.flush()  # saving reads the index too
            return None
        # Two processes that save at the same moment can give two signatures one file.
        if compiled and tuple(compiled.signature.args) != tuple(sigutils.normalize_signature(signature)[0]):
            return None
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception as error:
            log.debug("cannot keep compiled code in %s: %r", self.cache_path, error)
