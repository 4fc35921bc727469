"""The right margin of a plot: element names, then legends and colour bars."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, ScaledTranslation

from eatools.plot.style import plain
from eatools.plot.theme import font_size, line_width

SMALL = 8.0  # points, for legends and notes
SMALLEST_NAME = 4.0
MOST_LEGEND_CLASSES = 40
_LONGEST_NAME = 48
_LEGEND_ROWS = 20


def size_in_points(ax: Axes) -> tuple[float, float]:
    """Return the width and height of the axes as they are now."""
    scale = 72 / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


def name_size(room: float, rows: int) -> float:
    """Return the font size at which ``rows`` names fit into ``room`` points."""
    row = room / rows
    # Small names give up their spacing.
    return min(font_size(9), max(0.78 * row, min(font_size(6), 0.95 * row)))


def shortened(name: Any) -> str:
    """Drop the middle of a name so long that it would squeeze the plot away."""
    text, half = str(name), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}"


def text_width(texts: Sequence[str], size: float) -> float:
    """Return the width in points of the widest text, judging by the longest few."""
    font = FontProperties(size=size)
    longest = [plain(text) for text in sorted(texts, key=len)[-8:]]
    widths = [text_to_path.get_text_width_height_descent(t, font, False)[0] for t in longest]
    return max(widths, default=0.0)


def swatches(colors: Mapping[Any, str]) -> list[Patch]:
    """Make a legend entry for each class."""
    return [Patch(facecolor=color, label=plain(shortened(name))) for name, color in colors.items()]


def legend_size(names: Sequence[Any], title: Any) -> tuple[float, float]:
    """Estimate the width and height in points of a legend, with the gap below it."""
    columns = 1 + (len(names) - 1) // _LEGEND_ROWS
    size = font_size(SMALL)
    width = columns * (text_width([shortened(name) for name in names], size) + 2.5 * size)
    return width, 1.4 * size * (-(-len(names) // columns) + (title is not None)) + 10


class Margin:
    """Stacks keys down the right of the axes, clear of any names, at a size fixed in points."""

    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self.x, self.y = 10.0, 0.0
        points = Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans
        self.from_corner = points + ScaledTranslation(1, 1, ax.transAxes)  # type: ignore[arg-type]

    def names(self, names: Sequence[Any], size: float) -> None:
        """Write one name beside each of the rows 0, 1, 2..."""
        texts = [plain(shortened(name)) for name in names]
        self.ax.yaxis.tick_right()
        self.ax.set_yticks(range(len(texts)), texts)
        self.ax.tick_params(axis="y", length=0, pad=2.5, labelsize=size)
        self.x += 1.05 * text_width(list(map(shortened, names)), size)

    def keep_names(self) -> None:
        """Move the names that the rows have already into the margin."""
        self.ax.yaxis.tick_right()
        self.ax.tick_params(axis="y", length=0, labelrotation=0)
        if texts := self.ax.get_yticklabels():
            self.x += text_width(
                [text.get_text() for text in texts], float(texts[0].get_fontsize())
            )

    def legend(self, handles: Sequence[Any], title: Any = None) -> None:
        """Add a legend below what is already there."""
        if not handles:
            return
        if (earlier := self.ax.get_legend()) is not None:
            self.ax.add_artist(earlier).set_clip_on(False)
        self.ax.legend(
            handles=handles,
            title=None if title is None else plain(shortened(title)),
            loc="upper left",
            bbox_to_anchor=(self.x, self.y),
            bbox_transform=self.from_corner,
            ncols=1 + (len(handles) - 1) // _LEGEND_ROWS,
            fontsize=font_size(SMALL),
            title_fontsize=font_size(SMALL),
            alignment="left",
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=1,
            handletextpad=0.5,
            labelspacing=0.35,
            columnspacing=1,
        )
        self.y -= legend_size([handle.get_label() for handle in handles], title)[1]

    def colorbar(self, scale: ScalarMappable, title: Any, length: float, **options: Any) -> None:
        """Add a colour bar below what is already there."""
        bounds = (self.x, self.y - length, font_size(8), length)
        bar_axes = self.ax.inset_axes(bounds, transform=self.from_corner)
        label = options.pop("label", "" if title is None else plain(shortened(title)))
        bar = self.ax.figure.colorbar(scale, cax=bar_axes, **options)
        bar.set_label(label, size=font_size(SMALL))
        bar_axes.tick_params(labelsize=font_size(SMALL - 1), length=2, width=line_width(0.5))
        bar_axes.spines["outline"].set_linewidth(line_width(0.5))
        self.y -= length + font_size(16)
