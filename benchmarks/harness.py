"""Timing, peak memory and table layout for the benchmark suites."""

import multiprocessing
import os
import shutil
import subprocess
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil


def timed(function, *arguments, repeats=3, budget=3.0, **options):
    """Return (best seconds, result). Repeating stops once ``budget`` seconds are spent."""
    times = []
    while not times or (len(times) < repeats and sum(times) < budget):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times), result


def in_fresh_process(function, *arguments):
    """Run a module-level function in a new process; return (result, its peak memory in MB)."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak_memory, function, arguments).result()


def _with_peak_memory(function, arguments):
    status = Path("/proc/self/status")
    if status.exists():  # the kernel's own high-water mark misses no short peak
        result = function(*arguments)
        return result, int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    process, peak, done = psutil.Process(), 0, threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    result = function(*arguments)
    done.set()
    return result, peak / 1e6


def reference_data():
    """Return the folder of public test data, or None when it is not set."""
    folder = os.environ.get("EATOOLS_REFERENCE_DATA")
    return Path(folder).resolve() if folder else None


def has_r_package(name):
    """Say whether ``Rscript`` is on the path and can load the package."""
    command = ["Rscript", "-e", f"library({name})"]
    found = shutil.which("Rscript")
    return bool(found) and subprocess.run(command, capture_output=True).returncode == 0


def run_r(code, *arguments):
    """Run R code and return what it printed."""
    command = ["Rscript", "-e", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def seconds(value):
    """Format a duration to about three figures."""
    return f"{value:.0f} s" if value >= 100 else f"{value:.3g} s"


def speed_up_range(ratios, peer):
    """Word the range of a table's speed-ups, to follow it."""
    return f"\n\nThe speed-up over {peer} runs from {min(ratios):.3g}x to {max(ratios):.3g}x."


def table(header, rows):
    """Lay out a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
