"""The size and speed of a large report in a browser."""

import shutil
import tempfile
import time
import uuid
from pathlib import Path

import numpy as np

import eatools as ea
from benchmarks.estimate import mixture_draws, noisy_draws
from benchmarks.harness import seconds, table, timed

ELEMENTS = 100_000

# From an event to the end of the next painted frame, in milliseconds.
WATCH = """() => {
  window.delays = [];
  for (const kind of ["click", "input", "change", "keydown", "pointermove"]) {
    addEventListener(kind, ({ timeStamp }) => requestAnimationFrame(
      () => setTimeout(() => delays.push(performance.now() - timeStamp))), true);
  }
}"""
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done, 20)))"
ACTIONS = {
    "point at a pair": lambda page: page.hover("#heatmap"),
    "zoom in": lambda page: page.click("text=Zoom in"),
    "whole tree": lambda page: page.click("text=Whole tree"),
    "select a clade": lambda page: page.click("#branches", position={"x": 2, "y": 200}),
    "type a letter": lambda page: page.fill("#search", "a"),
    "find an element": lambda page: page.fill("#search", "ac"),
    "clear": lambda page: page.click("#clear"),
    "sort by name": lambda page: page.click("#table-elements th:nth-child(1) button"),
    "sort by certainty": lambda page: page.click("#table-elements th:nth-child(3) button"),
    "select a cluster": lambda page: page.select_option("#group", index=1),
}


def find_chromium():
    """Return the path of an installed Chromium or Chrome, or None."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def large_inputs(seed):
    rng = np.random.default_rng(seed)
    letters = rng.choice(list("ACGT"), (ELEMENTS, 16))
    barcodes = [f"{''.join(row)}-{at % 8}" for at, row in enumerate(letters)]
    yield "Cell barcodes, 50 noisy runs", noisy_draws(ELEMENTS, 50, seed), barcodes
    ids = [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(ELEMENTS)]
    yield "UUIDs, 100 mixture draws", mixture_draws(ELEMENTS, 100, seed), ids


def in_the_browser(path):
    """Return the seconds to open a report, and to respond to each action the first time."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("html.ready")
        page.evaluate(PAINTED)
        opening, delays = time.perf_counter() - start, {}
        page.evaluate(WATCH)
        for name, act in ACTIONS.items():
            act(page)
            page.evaluate(PAINTED)
            delays[name] = max(page.evaluate("delays.splice(0)")) / 1000
    return opening, delays


def run(seed):
    if find_chromium() is None:
        raise SystemExit("the report suite needs Chromium or Chrome on the path")
    rows = []
    for name, draws, elements in large_inputs(seed):
        summary = ea.summarize(ea.from_labels(draws, elements=elements))
        with tempfile.TemporaryDirectory() as scratch:
            writing = timed(summary.to_html, path := Path(scratch, "report.html"), repeats=1)[0]
            size, (opening, delays) = path.stat().st_size / 1e6, in_the_browser(path)
        slowest = max(delays, key=delays.get)
        times = map(seconds, (writing, opening, np.median(list(delays.values()))))
        rows.append([name, f"{size:.1f} MB", *times, f"{seconds(delays[slowest])} ({slowest})"])
    header = ["Input", "File", "Writing it", "Opening it", "Median response", "Slowest response"]
    yield "report-page", table(header, rows)
