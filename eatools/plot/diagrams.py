"""Block sizes: Young diagrams, the CUOT matrix and the number of blocks."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from eatools import stats
from eatools._checks import check_count
from eatools._errors import InputError, Keyword
from eatools.plot._margin import (
    SMALL,
    SMALLEST_NAME,
    Margin,
    name_size,
    size_in_points,
    text_width,
)
from eatools.plot._matrix import draw_matrix, evenly_spaced, sets_scale
from eatools.plot.style import count_axis, get_axes, plain
from eatools.plot.theme import color_map, font_size, ink, line_width, palette_color, with_defaults
from eatools.samples import ELEMENT, SAMPLE, SampleSet, compact, compact_form

_MOST_BOXES = 30  # along either side of a Young diagram


def one_sample(z: xr.DataArray, sample: int) -> xr.DataArray:
    """Select one sample by position, counting from the end if it is negative."""
    total = compact(z, keep_blank=True).n_samples
    position = check_count("sample", sample, minimum=-total, maximum=total - 1)
    return z.isel({SAMPLE: [position]}).drop_vars("weight", errors="ignore")


def young(
    z: xr.DataArray,
    sample: int | None = None,
    *,
    subset: Iterable[Any] | None = None,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw the Young diagram of one sample, of a projection, or of the mean over samples.

    Each row is a block, the largest on top, and each box an element. So column ``k`` is as tall
    as :func:`~eatools.cumulative_statistic`: the number of blocks with at least ``k`` elements.

    Parameters
    ----------
    z
        A sample array.
    sample
        The position of the sample to draw. By default the columns have their mean heights.
    subset
        Draw the projection onto these elements.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.histplot`.

    Examples
    --------
    >>> import eatools as ea
    >>> ax = ea.plot.young(ea.datasets.seven_elements(), 0, subset=[1, 2, 3])
    >>> [text.get_text() for text in ax.texts]
    ['1', '3', '2']
    """
    import seaborn as sns

    z = z if sample is None else one_sample(z, sample)
    z = z if subset is None else stats.project(z, subset)
    samples = compact(z)
    if samples.n_samples > 1:
        samples.require_observed("the mean Young diagram", "draw one sample, as in young(z, 0)")
    statistic = stats.cumulative_statistic(compact_form(z), per_sample=samples.n_samples == 1)
    phi = np.trim_zeros(statistic.to_numpy().ravel(), "b")
    single = samples.n_samples == 1 and samples.block_weights is None
    width, depth = max(len(phi), 1), float(np.ceil(phi.max(initial=1) - 1e-9))
    boxed = max(width, depth) <= _MOST_BOXES
    box = min(0.55, 7 / max(width, depth))
    ax = get_axes(
        ax, (max(2.6, 1 + box * width), max(2, 0.9 + box * depth)) if boxed else (5.5, 3.6)
    )

    phi = phi if len(phi) else np.zeros(1)
    # Without boxes, columns of one height are drawn as one.
    firsts = np.flatnonzero(boxed | (np.diff(phi, prepend=-1) != 0))
    options = with_defaults(
        kwargs,
        Patch,
        element="bars" if boxed else "step",
        color=palette_color(0),
        alpha=0.25 if kwargs.get("fill", True) else 1,
        edgecolor=ink(),
        linewidth=line_width(0.6 if boxed else 1),
    )
    edges = [*(firsts + 0.5), len(phi) + 0.5]
    sns.histplot(x=firsts + 1, weights=phi[firsts], bins=edges, ax=ax, **options)
    if boxed or (single and depth <= 2 * _MOST_BOXES):
        rows = np.arange(1, depth)
        ends = 0.5 + (phi > rows[:, None]).sum(axis=1)
        ax.hlines(rows, 0.5, ends, color=options["edgecolor"], linewidth=options["linewidth"])
    if boxed:
        ax.set_aspect("equal", anchor="N")
    ax.set(xlim=(0.5 - 0.01 * width, 0.5 + 1.01 * width), ylim=(1.01 * depth, -0.01 * depth))
    if boxed and single:
        _name_boxes(ax, samples, min(np.divide(size_in_points(ax), (width, depth))))
    elif boxed and width <= 12:
        _write_heights(ax, phi)
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.spines[:].set_visible(False)
    ax.set(xlabel="block size $k$", ylabel="blocks" if single else "blocks (mean)")
    count_axis(ax.xaxis)
    count_axis(ax.yaxis)
    ax.grid(False)
    return ax


def _write_heights(ax: Axes, phi: np.ndarray) -> None:
    style: Any = {
        "textcoords": "offset points",
        "ha": "center",
        "va": "top",
    }
    for k, height in enumerate(phi, 1):
        ax.annotate(f"{height:.2f}", (k, height), (0, -2), size=font_size(SMALL - 1), **style)
    ax.set_ylim(bottom=max(ax.get_ylim()[0], phi.max(initial=0) + 0.4))


def _name_boxes(ax: Axes, samples: SampleSet, box: float) -> None:
    """Write the elements in their boxes, if the names fit."""
    table = samples.blocks
    blocks = [np.sort(block) for block in np.split(table.indices, table.indptr[1:-1]) if len(block)]
    blocks.sort(key=lambda block: (-len(block), block[0]))
    lines = {i: str(samples.elements[i]).split(" ", 1) for i in np.unique(table.indices)}
    widest = text_width([line for name in lines.values() for line in name], 10)
    size = min(font_size(10), 0.35 * box, 8.5 * box / max(widest, 1))
    for y, block in enumerate(blocks if size >= SMALLEST_NAME else ()):
        for k, element in enumerate(block, 1):
            name = "\n".join(map(plain, lines[element]))
            ax.text(k, y + 0.5, name, ha="center", va="center", size=size, color=ink())


def cuot(
    z: xr.DataArray,
    order: Iterable[Any] | None = None,
    *,
    max_k: int | None = None,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw the CUOT matrix: how many blocks have at least k elements, as elements are added.

    Columns beyond the largest block, which hold only zeros, are left out. Colour follows the
    square root of the count, so that the few large blocks show beside the many small ones.

    Parameters
    ----------
    z
        A sample array, or a matrix from :func:`~eatools.cuot` or :func:`~eatools.crp_cuot`.
    order
        The order in which to add the elements, such as ``ea.leaves(tree)``.
    max_k
        Draw only the block sizes up to this.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.heatmap`.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.plot.cuot(ea.datasets.seven_elements()).collections[0].get_array().shape
    (7, 5)
    """
    matrix = _cuot_matrix(z, order, max_k)
    values = matrix.to_numpy()
    values = values[:, : max(1, len(np.trim_zeros(values.max(axis=0), "b")))]
    steps, sizes = values.shape
    rows, columns = evenly_spaced(steps), evenly_spaced(sizes)
    shown = pd.DataFrame(values[np.ix_(rows, columns)], rows + 1, columns + 1)
    ax = get_axes(ax, (5.2, 4))
    width, height = size_in_points(ax)
    options = {"mask": shown == 0, **kwargs}
    if options.get("cmap") is None and "center" not in options:
        options["cmap"] = color_map()
    if not sets_scale(options) and "center" not in options:
        limits = options.pop("vmin", 0), options.pop("vmax", values.max() or 1)
        options["norm"] = PowerNorm(0.5, *limits)
    roomy = width / sizes >= font_size(22) and height / steps >= font_size(12)
    drawn = draw_matrix(ax, shown, Bbox.from_bounds(0.5, 0.5, sizes, steps), roomy, options)
    ax.spines[["left", "bottom"]].set_visible(True)
    ax.set(xlabel="block size $k$", ylabel="elements added")
    for axis, keyword in ((ax.xaxis, "xticklabels"), (ax.yaxis, "yticklabels")):
        if keyword not in kwargs:
            count_axis(axis)
            axis.set_major_formatter("{x:,.0f}")
    ax.tick_params(axis="y", labelrotation=0)
    size = name_size(height, steps)
    if ELEMENT in matrix.coords and size >= 6 and "yticklabels" not in kwargs:
        names = [plain(name) for name in matrix[ELEMENT].to_numpy()]
        ax.set_yticks(range(1, steps + 1), names, size=size)
        ax.set_ylabel("element added")
    drawn.explain(Margin(ax), "blocks of size ≥ k", min(font_size(130), height))
    return ax


def _cuot_matrix(z: xr.DataArray, order: Iterable[Any] | None, max_k: int | None) -> xr.DataArray:
    max_k = None if max_k is None else check_count("max_k", max_k)
    if isinstance(z, xr.DataArray) and set(z.dims) == {"step", "k"}:
        if order is not None:
            raise InputError(
                Keyword("order"), " needs a sample array; this CUOT matrix has its order already"
            )
        return z.transpose("step", "k").isel(k=slice(max_k))
    compact(z).require_observed("the CUOT matrix", "select elements that are always observed")
    largest = max(1, int(np.count_nonzero(stats.cumulative_statistic(z).to_numpy())))
    return stats.cuot(z, order, max_k=min(largest, max_k or largest))


def block_count_varies(z: xr.DataArray) -> bool:
    """Tell whether the number of blocks has a distribution worth drawing."""
    return compact(z).base is None and np.ptp(_block_counts(z)[0]).item() > 1e-9


def _block_counts(z: xr.DataArray) -> tuple[np.ndarray, np.ndarray]:
    """Return the number of blocks and the weight of each sample that counts."""
    z = compact_form(z)  # without the samples that observe nothing
    weights = compact(z).weights
    counts = stats.n_blocks(z, per_sample=True).to_numpy()
    return counts[weights > 0], weights[weights > 0]


def n_blocks(z: xr.DataArray, *, ax: Axes | None = None, **kwargs: Any) -> Axes:
    """Draw the distribution of the number of blocks, counting each sample by its weight.

    Parameters
    ----------
    z
        A sample array.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.histplot`.

    Examples
    --------
    >>> import eatools as ea
    >>> ax = ea.plot.n_blocks(ea.datasets.seven_elements())
    >>> [round(float(bar.get_height()), 2) for bar in ax.patches]
    [0.33, 0.67]
    """
    import seaborn as sns

    counts, weights = _block_counts(z)
    low, high = np.floor(counts.min()), np.ceil(counts.max())
    step = 1 + (high - low) // 60
    edges = np.arange(low, high + step + 1, step) - 0.5
    ax = get_axes(ax, (4.2, 3))
    options = with_defaults(
        kwargs,
        Patch,
        bins=edges.tolist(),
        stat="probability",
        shrink=0.85,
        color=palette_color(0),
        alpha=1,
        linewidth=0 if kwargs.get("fill", True) else line_width(1.5),
    )
    sns.histplot(x=counts, weights=weights, ax=ax, **options)
    ax.set_xlabel("number of blocks" + " observed" * (compact(z).observed is not None))
    if options["stat"] == "probability":
        ax.set_ylabel("share of samples")
    if not kwargs.keys() & {"bins", "binwidth", "binrange", "log_scale"}:
        pad = max(0.3 * step, (6 - len(edges)) / 2)
        ax.set_xlim(max(edges[0] - pad, min(0.2, edges[0])), edges[-1] + pad)
        count_axis(ax.xaxis)
    ax.xaxis.grid(False)
    return ax
