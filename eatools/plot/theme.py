"""Colours and sizes that follow ``seaborn.set_theme``, or any other matplotlib style.

Each is read when a plot is drawn. Where matplotlib's own default is in force, ours is used.
"""

import colorsys
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.cbook import normalize_kwargs
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_hex, to_rgb, to_rgba

INK = "#262626"
MISSING_COLOR = "#c8c8c8"
UNCLUSTERED_COLOR = "#a0a0a0"
# The first six are Okabe and Ito's, which stay apart under colour blindness.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"),
    *("#6a3d9a", "#a6b727", "#8c564b", "#1b2a49", "#f4a6a0", "#7fd6c2"),
    *("#b2182b", "#f0e442", "#c5b0e6", "#14632e", "#e7298a", "#d9bf8f", "#5f7f8a", "#9be564"),
)
SHADES = LinearSegmentedColormap.from_list(
    "eatools", ["#ffffff", "#bcd5e3", "#6f9fc2", "#38618f", "#14213d"]
)
_GOLDEN_TURN = 0.381966
_ALIKE = 0.15  # colours nearer than this in RGB would be taken for each other


def _chosen(setting: Any) -> Any:
    """Return a setting that the user has changed, or else None."""
    value = mpl.rcParams[setting]
    return None if value == mpl.rcParamsDefault[setting] else value


def _theme_colors() -> list[str]:
    cycle = mpl.rcParams["axes.prop_cycle"]
    # By identity, because a user who asks for "tab10" sets a cycle equal to the default.
    if cycle is mpl.rcParamsDefault["axes.prop_cycle"]:
        return []
    return list(map(to_hex, cycle.by_key().get("color", [])))


def color_distance(color: Any, others: Any) -> float:
    """Return the distance in RGB from a colour to the nearest of some others."""
    gaps = mpl.colors.to_rgba_array(others)[:, :3] - to_rgb(color)
    return float(np.linalg.norm(gaps, axis=1).min())


def palette(n: int) -> list[str]:
    """Return ``n`` different colours: the theme's, then further ones where it would repeat."""
    colors = list(PALETTE)
    if own := _theme_colors():
        greys = [MISSING_COLOR, UNCLUSTERED_COLOR]  # kept for elements without a class
        colors = [c for c in dict.fromkeys(own) if color_distance(c, greys) > _ALIKE / 2]
        if n > len(colors):
            colors += [color for color in PALETTE if color_distance(color, own) > _ALIKE]
    for rank in range(len(colors), n):
        lightness = (0.38, 0.55, 0.72)[rank % 3]
        colors.append(to_hex(colorsys.hls_to_rgb(rank * _GOLDEN_TURN % 1, lightness, 0.6)))
    return colors[:n]


def palette_color(rank: int) -> str:
    """Return the colour of the class that comes at ``rank``, from 0."""
    return palette(rank + 1)[rank]


def accent_color() -> str:
    """Return a colour for marks that must stand out from the palette's first."""
    return palette_color(1 if _theme_colors() else 4)


def color_map(default: Colormap = SHADES) -> Colormap:
    """Return the theme's colour map, if it has one."""
    name = _chosen("image.cmap")
    return default if name is None else mpl.colormaps.get_cmap(name)


def ink() -> str:
    """Return the colour for lines and notes, which is that of the theme's text."""
    return to_hex(_chosen("text.color") or INK)


def faded(colors: Any, strength: Any) -> np.ndarray:
    """Mix RGB colours with the background of the axes; a ``strength`` of 1 keeps them."""
    *paper, opacity = to_rgba(mpl.rcParams["axes.facecolor"])
    background = np.array(paper if opacity else (1, 1, 1))
    return background + strength * (np.asarray(colors) - background)


def font_size(points: float) -> float:
    """Scale a size that suits matplotlib's 10-point text to the current context."""
    return points * mpl.rcParams["font.size"] / 10


def line_width(points: Any) -> Any:
    """Scale a width that suits matplotlib's 1.5-point lines to the current context."""
    return points * mpl.rcParams["lines.linewidth"] / 1.5


def guide_style() -> dict[str, Any]:
    """Return the style of a dashed line that marks a level."""
    return {"color": ink(), "linewidth": line_width(0.8), "linestyle": (0, (4, 3))}


def with_defaults(options: dict[str, Any], artist: type[Artist], **defaults: Any) -> dict[str, Any]:
    """Fill in a user's keywords, which may be an artist's short forms such as ``lw``."""
    return normalize_kwargs(defaults, artist) | normalize_kwargs(options, artist)


def figure_size(width: float, height: float) -> tuple[float, float]:
    """Enlarge a figure for large text, though by less than the text, which is to look larger."""
    growth = max(1.0, font_size(1)) ** 0.6
    return width * growth, height * growth
