"""The one place that sets numba's options.

Importing this module loads numba, so only kernel modules do, and public functions import their
kernel module when they are called.
"""

import contextlib
import functools
import inspect
import sys
import zlib
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic


class _Cache(FunctionCache):
    """Numba's cache, except that a full disk costs only a later compilation."""

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function on first call, as ``@kernel`` or ``@kernel(inline="always")``.

    Kernels are serial and release the GIL. Numba's own threading layers abort under threads or
    after fork, so parallel work goes through :mod:`eatools._parallel` instead.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        function.__qualname__ += "_" + _fingerprint(function.__module__)
        dispatcher = numba.njit(**settings)(function)
        with contextlib.suppress(RuntimeError):  # a read-only install with no writable cache folder
            dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate if function is None else decorate(function)


# For kernels that allocate nothing, whose arrays then need no reference counts.
entry_point = kernel(_nrt=False)
routine = kernel(_nrt=False, no_cpython_wrapper=True)  # only kernels call it: less to compile
# A real call copies every field of a tuple of arrays, which can take longer than a small routine.
inlined = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
unsigned: Any = np.uint64  # an unsigned index spares numba's test for negative ones
signed: Any = np.int64  # one integer type at every call keeps a routine to one compilation


@functools.cache
def _fingerprint(module_name: str) -> str:
    """Sum up all that a module's kernels are compiled from, for the names of their cache files.

    Numba notices an edit to a kernel's own file only, not to a kernel, class or constant that it
    imports. A module's imports are all in place when its first kernel is decorated.
    """
    module = sys.modules[module_name]
    parts = [inspect.getsource(module)]
    for name, value in vars(module).items():
        home = getattr(value, "__module__", None)
        if isinstance(value, int | float | tuple | np.dtype):
            parts.append(f"{name}={value!r}")
        elif isinstance(home, str) and home.startswith("eatools.") and home != module_name:
            compiled = isinstance(value, Dispatcher)
            parts.append(_fingerprint(home) if compiled else inspect.getsource(sys.modules[home]))
    return f"{zlib.crc32(''.join(parts).encode()):08x}"


def _popcount(context: Any, word: Any) -> Any:
    """Count the set bits of a 64-bit word, as an int64. For use inside kernels."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


popcount: Any = intrinsic(_popcount)


def is_cached_kernel(dispatcher: Dispatcher) -> bool:
    """Say whether this is one of our kernels, and has somewhere to keep its compiled code."""
    return isinstance(getattr(dispatcher, "_cache", None), _Cache)


class _CompileNotice(event.Listener):
    """Explain the pause, once per process, when one of our kernels is not in the cache."""

    said = False

    def on_start(self, event: Any) -> None:
        if not self.said and event.data["dispatcher"].py_func.__module__.startswith("eatools."):
            self.said = True
            print("eatools: compiling for first use; this takes some seconds", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
