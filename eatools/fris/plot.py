"""Pictures of prototypes, of censoring and of feature selection."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox
from sklearn.decomposition import KernelPCA
from sklearn.utils.validation import check_is_fitted

from eatools._labels import aligned, is_numbered, row_names
from eatools._numeric import numeric_table
from eatools._precomputed import check_dissimilarity, looks_precomputed
from eatools.fris.censor import Censor
from eatools.fris.classifier import StolpClassifier
from eatools.fris.selector import GradSelector
from eatools.plot import (
    class_colors,
    count_axis,
    get_axes,
    in_the_plane,
    ink,
    line_width,
    palette_color,
    plain,
)

__all__ = ["censoring", "prototypes", "selection"]

_MOST_NAMES = 20
_MOST_LEGEND_CLASSES = 20
_NAME: dict[str, Any] = {"size": "small", "bbox": {"fc": "white", "alpha": 0.7, "lw": 0, "pad": 1}}
_CORNERS = ((6, 6), (-6, 6), (6, -12), (-6, -12))  # in points
_ROLES: dict[str, dict[str, Any]] = {
    "member": {"marker": "o", "width": 4, "edge": 0, "alpha": 0.75},
    "removed": {"marker": "x", "width": 6.3, "edge": 1.6, "alpha": 1},
    "prototype": {"marker": "*", "width": 13, "edge": 0.7, "alpha": 1},
}


def prototypes(
    model: StolpClassifier, data: Any, *, names: bool | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the training objects, each joined to its prototype, with removed ones crossed out.

    Parameters
    ----------
    model : StolpClassifier
        A fitted classifier. Everything drawn is in its ``objects_``.
    data : DataFrame, DataArray or array
        A row for each training object. Two columns are drawn as they are, so a t-SNE map serves.
        More are reduced to principal components, standardized if the model's features were, and
        a dissimilarity to principal coordinates.
    names : bool, optional
        Write the prototypes' names. By default they are written if there are at most 20,
        those of the largest clusters first, where they do not overlap.
    ax : Axes, optional
    """
    _check_fitted(model, StolpClassifier)
    objects = model.objects_
    plane = _in_plane(data, objects, model.standardized_)
    points, roles = plane.to_numpy(), objects["role"].to_numpy()
    palette = class_colors(model.classes_)
    colors = objects["class"].map(palette).to_numpy()
    ax = get_axes(ax, (6.5, 4.5))
    members = roles == "member"
    spokes = np.stack([points[members], points[model.nearest_indices_[members]]], axis=1)
    ax.add_collection(
        LineCollection(list(spokes), colors=colors[members], alpha=0.3, lw=line_width(0.6))
    )
    keys = []
    for role, look in _ROLES.items():
        if (drawn := roles == role).any():
            x, y = points[drawn].T
            marker, width = look["marker"], line_width(look["width"])
            edge: dict[str, Any] = {} if role == "removed" else {"edgecolor": ink()}
            style = {
                "s": width**2,
                "linewidth": line_width(look["edge"]),
                "alpha": look["alpha"],
                **edge,
            }
            sns.scatterplot(
                x=x,
                y=y,
                color=list(colors[drawn]),
                marker=marker,
                zorder=2,
                gid=role,
                ax=ax,
                **style,
            )
            keys.append(_key(role, ink(), marker, width))
    if len(palette) <= _MOST_LEGEND_CLASSES:
        keys = [_key(plain(name), color, "s", 7) for name, color in palette.items()] + keys
    ax.legend(handles=keys, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    ax.set(xlabel=plain(plane.columns[0]), ylabel=plain(plane.columns[1]))
    if len(model.prototypes_) <= _MOST_NAMES if names is None else names:
        rows = model.prototype_indices_[
            np.argsort(-model.prototypes_["size"].to_numpy(), kind="stable")
        ]
        _write_names(ax, objects.index[rows], points[rows], every=names is not None)
    return ax


def _write_names(ax: Axes, names: pd.Index, points: np.ndarray, every: bool) -> None:
    """Put each name at a free corner of its point; if none is free, hide it unless ``every``."""
    ax.figure.figure.draw_without_rendering()  # settles the layout, and so where points fall
    taken: list[Bbox] = []
    for name, point in zip(names, points, strict=True):
        text = ax.annotate(plain(name), tuple(point), (6, 6), textcoords="offset points", **_NAME)
        for offset in _CORNERS:
            text.set(position=offset, horizontalalignment="left" if offset[0] > 0 else "right")
            box = text.get_window_extent().padded(1)
            if not box.count_overlaps(taken):
                taken.append(box)
                break
        else:
            text.set_visible(every)


def _key(label: str, color: str, marker: str, size: float) -> Line2D:
    return Line2D([], [], label=label, color=color, marker=marker, markersize=size, linestyle="")


def _in_plane(data: Any, objects: pd.DataFrame, standardize: bool) -> pd.DataFrame:
    """Return two named coordinates for each of the objects, in their order."""
    square = looks_precomputed(data)
    frame = check_dissimilarity(data) if square else numeric_table(data)
    if len(frame) != len(objects):
        raise ValueError(
            f"data has {len(frame):,} rows, but the model has {len(objects):,} objects"
        )
    values = frame.to_numpy()
    if square:
        scaling = KernelPCA(2, kernel="precomputed", random_state=0)
        values, axes = scaling.fit_transform(-(values**2) / 2), ["coordinate 1", "coordinate 2"]
    elif values.shape[1] > 2:
        plane = in_the_plane(frame, standardize)
        values, axes = plane.to_numpy(), list(plane.columns)
    else:
        axes = list(frame.columns)
    if row_names(data) is not None and not is_numbered(frame.index) | is_numbered(objects.index):
        values = aligned(pd.DataFrame(values, frame.index), objects.index, "data").to_numpy()
    if len(axes) == 1:
        values, axes = np.c_[values, pd.factorize(objects["class"], sort=True)[0]], [*axes, "class"]
    return pd.DataFrame(values, columns=axes)


def selection(selector: GradSelector, *, ax: Axes | None = None) -> Axes:
    """Draw quality, and held-out accuracy if there is one, against the number of features.

    Parameters
    ----------
    selector : GradSelector
        A fitted selector. The numbers are in its ``history_``.
    ax : Axes, optional
    """
    _check_fitted(selector, GradSelector)
    labels = {
        "quality": f"{selector.criterion.replace('_', ' ')} criterion (training)",
        "accuracy": "accuracy (inner folds)",
    }
    curves = selector.history_.filter(list(labels)).rename(columns=labels)
    return _curves(curves, len(selector.features_), "selected", "number of features", ax)


def censoring(censor: Censor, *, ax: Axes | None = None) -> Axes:
    """Draw compactness, and the quality that pays for lost objects, against the number removed.

    Parameters
    ----------
    censor : Censor
        A fitted censor, such as a classifier's ``censor_``. The numbers are in its ``history_``.
    ax : Axes, optional
    """
    _check_fitted(censor, Censor)
    curves = censor.history_.set_index("removed")[["quality", "compactness"]]
    return _curves(curves, len(censor.removed_), "best", "objects removed", ax)


def _curves(curves: pd.DataFrame, mark: int, word: str, xlabel: str, ax: Axes | None) -> Axes:
    ax = get_axes(ax)
    for rank, (label, values) in enumerate(curves.items()):
        style: dict[str, Any] = {
            "marker": "o",
            "markersize": line_width(5),
            "color": palette_color(rank),
        }
        sns.lineplot(
            x=values.index, y=values.to_numpy(), errorbar=None, label=label, ax=ax, **style
        )
    ax.axvline(mark, color=ink(), linestyle=":", label=f"{word}: {mark}")
    count_axis(ax.xaxis)
    ax.set(xlabel=xlabel, ylabel="quality")
    ax.legend(frameon=False)
    return ax


def _check_fitted(estimator: Any, kind: type) -> None:
    if not isinstance(estimator, kind):
        raise TypeError(f"this plot needs a fitted {kind.__name__}, not {type(estimator).__name__}")
    check_is_fitted(estimator)
