"""Refuse, before allocating, what would not fit in memory."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

__all__ = ["TooLargeError"]

_ALWAYS_FITS = 32 * 2**20
_CGROUP = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")
# The files of a control group's limit and use, and the prefix of its totals in memory.stat.
_VERSION_1 = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
_VERSION_2 = ("memory.max", "memory.current", "")


class TooLargeError(MemoryError, ValueError):
    """The request needs more memory than this process can have."""


def available_memory() -> int:
    """Return the bytes left under the tightest of free memory, ulimit and control groups."""
    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for limit, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            cap = process.rlimit(limit)[0]
            if cap != psutil.RLIM_INFINITY:
                room.append(cap - taken)
        room += _room_in_control_groups(used.rss)
    return max(0, min(room))


def _room_in_control_groups(own_use: int) -> Iterator[int]:
    """Yield the bytes left under each limit; Slurm and systemd set them on enclosing groups."""
    for line in _read(_OWN_GROUPS).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        limit_file, use_file, prefix = _VERSION_1 if controllers else _VERSION_2
        for folder in _enclosing_groups(_CGROUP / controllers, group):
            if (limit := _read(folder / limit_file)).isdecimal():
                counts = dict(map(str.split, _read(folder / "memory.stat").splitlines()))
                # Cached files count as used, but give way when memory is asked for.
                cached = sum(
                    int(counts.get(f"{prefix}{kind}active_file", 0)) for kind in ("", "in")
                )
                use = _read(folder / use_file)
                yield int(limit) - (int(use) - cached if use else own_use)


def _enclosing_groups(mount: Path, group: str) -> list[Path]:
    """List the folders from the top down to a group's. A container hides the top of the path."""
    parts = Path(group).parts[1:]
    while parts and not os.path.isdir(mount.joinpath(*parts)):
        parts = parts[1:]
    return [mount.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)]


def _read(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).strip()
    except OSError:
        return ""


def require_memory(n_bytes: float, what: str, way_round: str) -> None:
    """Raise :class:`TooLargeError` unless ``n_bytes`` more can be allocated."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (room := available_memory()):
        raise TooLargeError(
            f"{what} needs {_in_units(n_bytes)} of memory, but only {_in_units(room)} is "
            f"available; {way_round}"
        )


def _in_units(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"
