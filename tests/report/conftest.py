import io
import os

import pytest
from matplotlib.image import imsave

from benchmarks.report import find_chromium
from eatools.report import Figure, folder, page

LOCAL = ("file:", "data:", "blob:")


@pytest.fixture
def without_figures(monkeypatch):
    """Put a dot in place of each figure, because drawing is what takes a report's time."""
    imsave(dot := io.BytesIO(), [[0]], format="png")

    def draw(parts, extra_format="png"):
        return {f"{part.name}.png": dot.getvalue() for part in parts if isinstance(part, Figure)}

    for module in (folder, page):
        monkeypatch.setattr(module, "draw_figures", draw)


@pytest.fixture(scope="module")
def browser():
    if (program := find_chromium()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if its scripts raise or log an error, or load anything."""
    faults = []

    def open_page(path, ready=True, **options):
        tab = browser.new_page(**options)
        tab.set_default_timeout(20_000)
        tab.on("pageerror", faults.append)
        tab.on("console", faults.append)
        tab.on("request", lambda asked: asked.url.startswith(LOCAL) or faults.append(asked))
        tab.goto(path.as_uri())
        if ready:
            tab.wait_for_selector("html.ready")
        return tab

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults
