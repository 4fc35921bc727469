import io

import pytest
from matplotlib.image import imsave

from eatools.report import Figure, folder, page


@pytest.fixture
def without_figures(monkeypatch):
    """Put a dot in place of each figure, because drawing is what takes a report's time."""
    imsave(dot := io.BytesIO(), [[0]], format="png")

    def draw(parts, extra_format="png"):
        return {f"{part.name}.png": dot.getvalue() for part in parts if isinstance(part, Figure)}

    for module in (folder, page):
        monkeypatch.setattr(module, "draw_figures", draw)
