"""Spread blocks of work over threads, with progress and a prompt Ctrl-C."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def n_threads() -> int:
    """Return ``EATOOLS_NUM_THREADS`` if it is set, else the number of usable cores."""
    setting = os.environ.get("EATOOLS_NUM_THREADS")
    if not setting:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise ValueError(f"EATOOLS_NUM_THREADS must be a positive whole number, not {setting!r}")
    return int(setting)


class _Bar(tqdm):
    monitor_interval = 0  # tqdm's monitor thread would outlive the call, and make fork unsafe


def progress_bar(total: int, description: str | None) -> tqdm:
    """Make a bar that appears after a second, in terminals and notebooks only.

    A ``description`` of None gives a bar that never shows.
    """
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    hidden = description is None or not watched
    return _Bar(total=total, desc=description, miniters=1, delay=1, leave=False, disable=hidden)


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut ``range(total)`` into ``(start, stop)`` pairs of at most ``size``."""
    size = max(1, size)
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], description: str | None = None
) -> list[Result]:
    """Apply ``function`` to every item on all cores, and return the results in order.

    The pool lives for this call only, which keeps it safe after fork. An interrupt waits only
    for the items under way, so each should take well under a second.
    """
    work = list(items)
    if len(work) == 1:  # on small input, even a hidden bar would cost more than the work
        return [function(work[0])]
    workers = min(n_threads(), len(work))
    results = []
    pool = ThreadPoolExecutor(workers) if workers > 1 else None
    try:
        with progress_bar(len(work), description) as bar:
            for result in pool.map(function, work) if pool else map(function, work):
                results.append(result)
                bar.update()
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    return results
