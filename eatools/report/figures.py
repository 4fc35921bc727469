"""Draw a report's figures, as image files in memory."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from eatools._parallel import progress_bar
from eatools.report.content import Figure, Part

DPI = 150


def draw_figures(parts: Iterable[Part], extra_format: str = "png") -> dict[str, bytes]:
    """Draw the figures among some parts; return the files by name, as PNG and in that format."""
    import matplotlib.pyplot as plt

    from eatools.plot import save_figure

    files, figures = {}, [part for part in parts if isinstance(part, Figure)]
    with (
        tempfile.TemporaryDirectory() as scratch,
        plt.ioff(),
        progress_bar(len(figures), "figures") as bar,
    ):
        for figure in figures:
            drawn = figure.draw().figure
            try:
                for ending in dict.fromkeys(("png", extra_format)):
                    save_figure(drawn, path := Path(scratch, f"{figure.name}.{ending}"), dpi=DPI)
                    files[path.name] = path.read_bytes()
            finally:
                plt.close(drawn)
            bar.update()
    return files
