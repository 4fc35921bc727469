"""Compile a later step's kernels in a second process. Threads cannot: numba has one lock."""

import contextlib
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import event

from eatools._jit import is_cached_kernel
from eatools._parallel import n_threads

_CHILD = "import pickle, sys; sys.path, job = pickle.load(sys.stdin.buffer); pickle.loads(job)()"


class _Starter(event.Listener):
    def __init__(self, rehearsal: Callable[[], Callable[[], Any]]) -> None:
        self.rehearsal, self.tried = rehearsal, False
        self.child: subprocess.Popen[bytes] | None = None

    def on_start(self, event: Any) -> None:
        if self.tried or not is_cached_kernel(event.data["dispatcher"]):
            return
        self.tried, unheard = True, subprocess.DEVNULL
        with contextlib.suppress(OSError), tempfile.TemporaryFile() as job:
            pickle.dump((sys.path, pickle.dumps(self.rehearsal())), job)
            job.seek(0)
            self.child = subprocess.Popen(
                [sys.executable, "-P", "-c", _CHILD], stdin=job, stdout=unheard, stderr=unheard
            )

    def on_end(self, event: Any) -> None:
        pass


@contextlib.contextmanager
def compiling_ahead(rehearsal: Callable[[], Callable[[], Any]]) -> Iterator[None]:
    """If the block has to compile, fill the cache meanwhile by a small call in another process.

    ``rehearsal`` makes that call, which must pickle. Nothing depends on its success.
    """
    starter = _Starter(rehearsal)
    starter.tried = n_threads() == 1
    with event.install_listener("numba:compile", starter):
        try:
            yield
        except BaseException:
            if starter.child is not None:
                starter.child.kill()
            raise
        finally:
            if starter.child is not None:
                starter.child.wait()
