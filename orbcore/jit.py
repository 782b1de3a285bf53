"""The one way that hot loops are compiled, so that all share one cache.

In a process with NUMBA_DISABLE_JIT=1, a build's loops are interpreted instead."""

import pickle
import re
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import cgutils, event, serialize
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from orbcore.interpreter import Interpreted

IS_INTERPRETED = bool(numba.config.DISABLE_JIT)
ROOT = Path(__file__).parent.parent
_IMPORTED = re.compile(rb"^from ((?:crawler|indexer|ranker|searcher|orbcore)\.[\w.]+) import", re.M)

# Casts for compiled code. An unsigned index spares Numba's test for a negative one.
I64: Any = np.int64
U32: Any = np.uint32
U64: Any = np.uint64


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compile on first call, keep the result on disk, and let other threads run meanwhile."""
    if IS_INTERPRETED:
        return cast(F, Interpreted(function))
    # Numba notices only changes to a loop's own file, but builds in what that file imports. After
    # an upgrade, a stale loop would misread the index. The name decides where it is cached.
    function.__qualname__ = f"{function.__name__}_{_checksum(function.__module__):08x}"
    kernel = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in every process instead
        kernel.enable_caching()
        kernel._cache._cache_file = _CheckedCacheFile(kernel._cache._cache_file)
        kernel._cache.load_overload = partial(_load, kernel._cache)
    return cast(F, kernel)


def _load(cache: Any, signature: Any, context: Any) -> Any:
    """Numba's own loader first imports all that compiling needs, which takes 0.3 s."""
    rtsys.initialize(context)
    return cache._load_overload(signature, context)


class _CheckedCacheFile:
    """Numba's .nbi and .nbc files, of which a damaged one counts as missing. Numba itself would
    fail on it in every later run, or run the damaged machine code."""

    def __init__(self, file: Any) -> None:
        self._file, self.flush = file, file.flush

    def load(self, key: object) -> object:
        try:
            if (entry := self._file.load(key)) is None:
                return None
            checksum, packed = entry
            if zlib.crc32(packed) == checksum:
                own_key, code = pickle.loads(packed)
                if own_key == key:  # two processes that save at once can swap their files
                    return code
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
        return None

    def save(self, key: object, code: object) -> None:
        packed = serialize.dumps((key, code))
        with suppress(Exception):  # a full disk, or a damaged index that cannot be replaced
            self._file.save(key, (zlib.crc32(packed), packed))


@cache
def _checksum(module: str) -> int:
    """A checksum of a module's source, and of every orbseek module that it imports."""
    path = ROOT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imported = [_checksum(name.decode()) for name in _IMPORTED.findall(source)]
    return zlib.crc32(source + repr(imported).encode())


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A helper that only compiled loops call."""
    if IS_INTERPRETED:
        return cast(F, Interpreted(function))
    return cast(F, numba.njit(inline="always", error_model="numpy")(function))


def prepared[F: Callable[..., Any]](function: F, *like: object) -> F:
    """A loop compiled now, for arguments just like these. Calls skip the search for the version
    that fits their types, which takes as long as a small query."""
    return cast(F, _dispatcher(function).compile(tuple(map(numba.typeof, like))))


_dispatcher: Any = cache(compiled)


def is_cached(call: Callable[[], object], starts_threads: bool = False) -> bool:
    """Make a call, whose loops then load from the disk. At the first that is not there, abandon
    it and return False."""
    try:
        with event.install_listener("numba:compile", _Refusal(starts_threads)):
            call()
    except _NotCached:
        return False
    return True


class _NotCached(BaseException):
    pass


class _Refusal(event.Listener):  # type: ignore[misc]
    """Stops the compiler in this thread, and perhaps in those that start from now on."""

    def __init__(self, in_new_threads: bool) -> None:
        self._own, self._in_new_threads = threading.current_thread(), in_new_threads
        self._old = threading.enumerate()

    def on_start(self, compiling: Any) -> None:
        thread = threading.current_thread()
        is_ours = thread is self._own or (self._in_new_threads and thread not in self._old)
        if is_ours and compiling.data["dispatcher"].stats.cache_path:  # or it never will be cached
            raise _NotCached

    def on_end(self, compiling: Any) -> None:
        pass


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def emit(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = target.make_array(array)(target, builder, arguments[0]).data
        offset = target.cast(builder, arguments[1], index, numba.intp)
        address = builder.bitcast(builder.gep(data, [offset]), cgutils.voidptr_t)
        options = list(map(cgutils.int32_t, (0, 3, 1)))  # to read, keep in all caches, data
        ir = cgutils.ir
        kind = ir.FunctionType(ir.VoidType(), [part.type for part in (address, *options)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *options])

    return numba.void(array, index), emit


# In a compiled loop, `prefetch(array, index)` starts loading an item into the CPU's cache.
prefetch: Any = (lambda array, index: None) if IS_INTERPRETED else intrinsic(_prefetch)
