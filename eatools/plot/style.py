"""What every figure shares: safe text, class colours, axes and saving."""

import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch
from matplotlib.ticker import MaxNLocator

from eatools._atomic import PathLike, check_writable, write_bytes
from eatools._labels import unclustered_label
from eatools.plot.theme import MISSING_COLOR, UNCLUSTERED_COLOR, figure_size, palette, with_defaults

FIGURE_FORMATS = ("png", "pdf", "svg", "eps", "ps", "jpg", "jpeg", "tif", "tiff", "webp")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def plain(text: Any) -> str:
    r"""Return a user's text in a form that matplotlib draws as it stands.

    Dollar signs would start a formula, a leading underscore would hide a legend entry, and
    control characters would make an SVG file invalid. Apply it once, last.

    Examples
    --------
    >>> print(plain("$5 to $6"))
    \$5 to \$6
    """
    safe = _CONTROL.sub(" ", str(text)).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + safe if safe.startswith("_") else safe


class _ClassColors(dict[Any, str]):
    def __missing__(self, key: Any) -> str:
        if pd.isna(key) is True:
            return MISSING_COLOR
        raise KeyError(key)


def class_colors(labels: Iterable[Any]) -> dict[Any, str]:
    """Give each class a colour, the same in every plot whatever the order of the labels.

    Classes are sorted (categoricals keep their own order). A missing label is not a class, but
    looking one up gives grey. So does the 0 that ``cut(min_size=)`` gives outliers. The colours
    are those of seaborn's palette, if one is set.

    Examples
    --------
    >>> class_colors(["b", "a", "b"])
    {'a': '#0072b2', 'b': '#e69f00'}
    """
    values = pd.Series(labels if hasattr(labels, "dtype") else list(labels))
    unclustered = unclustered_label(labels)
    distinct = values.dropna().drop_duplicates()
    try:
        classes = distinct.sort_values().tolist()
    except TypeError:  # numbers mixed with text
        classes = sorted(distinct, key=str)
    grey = {name: UNCLUSTERED_COLOR for name in classes if name == unclustered}
    classes = [name for name in classes if name not in grey]
    return _ClassColors(dict(zip(classes, palette(len(classes)), strict=True)) | grey)


def get_axes(ax: Axes | None = None, figsize: tuple[float, float] = (5.5, 4)) -> Axes:
    """Return ``ax``, or if it is None the axes of a new figure.

    It measures ``figsize`` inches, and more in a context with large text.
    """
    if ax is None:
        return new_axes(*figure_size(*figsize))
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    return ax


def new_axes(width: float, height: float) -> Axes:
    """Return the axes of a new figure of exactly this many inches."""
    import matplotlib.pyplot as plt

    ax = plt.figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def fill_steps(ax: Axes, values: Any, edges: Any, color: str, **style: Any) -> None:
    """Draw as ``ax.stairs(fill=True)`` does, without its slow search for the axis limits."""
    ax.add_artist(StepPatch(values, edges, facecolor=color, linewidth=0, **style))


def draw_line(ax: Axes, x: Any, y: Any, options: dict[str, Any], **defaults: Any) -> Line2D:
    """Draw the points as they stand with ``seaborn.lineplot``; a user's ``options`` prevail."""
    import seaborn as sns

    options = with_defaults(options, Line2D, estimator=None, sort=False, legend=False, **defaults)
    sns.lineplot(x=np.asarray(x), y=np.asarray(y), ax=ax, **options)
    return ax.lines[-1]


def count_axis(axis: Any) -> None:
    """Put ticks on whole numbers only."""
    axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def check_figure_path(path: PathLike) -> str:
    """Return the image format that ``path`` names. Call it before long work, to fail early."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in FIGURE_FORMATS:
        endings = ", ".join(f".{name}" for name in FIGURE_FORMATS)
        raise ValueError(f"cannot tell the image format of {path}: end it in one of {endings}")
    check_writable(path)
    return extension


def save_figure(figure: Any, path: PathLike, *, dpi: float = 200) -> None:
    """Save a plot in the format its extension names. A failure leaves an old file whole.

    Parameters
    ----------
    figure
        A matplotlib figure, or whatever a plot function returned.
    path
        Where to write: ``.png``, ``.pdf``, ``.svg``, ``.eps``, ``.jpg``, ``.tif`` or ``.webp``.
    dpi
        Dots per inch of images, and of the heatmaps inside vector files.
    """
    if not hasattr(figure, "figure"):
        raise TypeError(f"figure must be a figure or axes, not {type(figure).__name__}")
    extension = check_figure_path(path)
    # Journals refuse matplotlib's default Type 3 fonts; the salt makes SVG ids repeatable.
    settings: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "eatools"}
    image = io.BytesIO()  # given a file, Pillow cuts a JPEG short on a full disk without a word
    with mpl.rc_context(settings):
        # The second step leads from a subfigure to the whole.
        figure.figure.figure.savefig(image, format=extension, dpi=dpi, bbox_inches="tight")
    write_bytes(path, image.getbuffer())
