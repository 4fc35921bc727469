"""Compare maps over a grid of settings, allowing for screening and for the search itself."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_choice
from eatools._errors import InputError, Keyword
from eatools._precomputed import looks_precomputed
from eatools.embedding.distances import check_metrics
from eatools.embedding.features import check_share, n_kept
from eatools.embedding.inputs import group_codes, labelled_table, screening_of
from eatools.embedding.maps import ITERATIONS, check_descent, check_perplexity, whole_seed
from eatools.embedding.pipeline import (
    PERMUTATIONS,
    SETTINGS,
    Pipeline,
    no_shuffles,
    shuffled_codes,
    warn_no_baseline,
)
from eatools.embedding.scores import (
    OVERALL,
    PER_GROUP,
    Scores,
    mean_of_defined,
    permutation_p,
    score_maps,
)

_PERPLEXITIES = (5, 10, 15, 20)


def compare(
    data: Any,
    labels: Any,
    share: Any = (0.05, 0.1, 0.3, 0.5, 1.0),
    metric: Any = ("euclidean", "manhattan", "madd", "addm"),
    *,
    perplexity: Any = None,
    standardize: Any = (False, True),
    p: float | None = None,
    permutations: int = PERMUTATIONS,
    iterations: int = ITERATIONS,
    seed: Seed = 0,
) -> xr.Dataset:
    """Draw and test a map for every combination of settings.

    Each combination gives what :func:`permutation_test` gives for it. The default grid is that
    of Ji (2022): 160 maps, of which the 128 screened ones are redrawn for every shuffle.

    Parameters
    ----------
    data, labels
        All the features, and one label for each row or the name of a column.
    share, metric, perplexity, standardize
        One value or several each. By default, the perplexities are those of 5, 10, 15 and 20
        that are at most a third of the other rows.
    p, permutations, iterations, seed
        As in :func:`permutation_test`.

    Returns
    -------
    Dataset
        Over the four settings: ``silhouette``, ``wilks``, ``pillai`` and ``box_m``, each with
        ``_baseline`` and ``_p``; ``z``, the silhouette's distance above its baseline in standard
        deviations of the shuffles; ``p_adjusted``, which allows for having tried the whole grid;
        and ``rank``, by ``z``. Also ``map``, ``shuffled_map`` (whose groups are the coordinate
        ``shuffled_label``), and scores for each group and element. :func:`ranking` sorts it.

    Notes
    -----
    The best of many p-values is too small, so quote ``p_adjusted``.

    Examples
    --------
    >>> spread = np.repeat([1.0, 1.3], 15)
    >>> data = np.random.default_rng(0).normal(size=(30, 500)) * spread[:, None]
    >>> grid = compare(data, spread, share=1, metric=["euclidean", "madd"], standardize=False)
    >>> grid["silhouette"].idxmax("metric").item()
    'madd'
    """
    frame, labels = labelled_table(data, labels)
    _refuse_derived(data, frame)
    codes, groups = group_codes(labels)
    (n, d), seed = frame.shape, whole_seed(seed)
    if perplexity is None:
        perplexity = [x for x in _PERPLEXITIES if 3 * x < n] or None
    metrics = _several("metric", metric, lambda name: name)
    pipeline = Pipeline(
        np.ascontiguousarray(frame.to_numpy()),
        _several("share", share, check_share),
        metrics,
        _several("perplexity", perplexity, lambda x: check_perplexity(x, n)),
        _several(
            "standardize", standardize, lambda x: check_choice("standardize", x, (False, True))
        ),
        check_metrics(metrics, p),
        *check_descent(iterations, seed),
    )
    shuffles = shuffled_codes(codes, permutations, seed, int(np.prod(pipeline.shape)))
    grid = _run(pipeline, codes, shuffles).assign_coords(
        n_features=("share", [n_kept(x, d) for x in pipeline.shares]),
        element=frame.index.to_flat_index().to_numpy(),
        label=("element", groups.to_numpy()[codes]),
        group=groups.to_numpy(),
    )
    if len(shuffles):
        grid.coords["shuffled_label"] = ("element", groups.to_numpy()[shuffles[0]])
    elif min(pipeline.shares) < 1:
        warn_no_baseline()
    settings = {"permutations": len(shuffles), "iterations": iterations, "seed": seed, "p": p}
    return grid.assign_attrs({name: x for name, x in settings.items() if x is not None})


def ranking(grid: xr.Dataset) -> pd.DataFrame:
    """Tabulate the result of :func:`compare`, or a selection from it, with the best map first.

    Maps are ranked by ``z``, since a raw silhouette rewards screening for its own sake. Without
    permutations there is no ``z``, and the raw silhouette decides.
    """
    check_grid(grid)
    scores = [name + ending for name in ("wilks", "pillai") for ending in ("", "_baseline", "_p")]
    columns = ["silhouette", "silhouette_baseline", "silhouette_p", "z", "p_adjusted", *scores]
    table = grid[["rank", *columns]].expand_dims("row").to_dataframe().reset_index()
    return table.set_index("rank").sort_index()[[*SETTINGS, *columns]]


def check_grid(grid: Any) -> None:
    """Refuse anything but a result of :func:`compare`."""
    if not isinstance(grid, xr.Dataset) or not {"rank", "map", *SETTINGS} <= set(grid.variables):
        raise TypeError(f"expected the Dataset that compare returns, not {type(grid).__name__}")


def _refuse_derived(data: Any, frame: pd.DataFrame) -> None:
    if screening_of(data) is not None:
        raise ValueError("these features were screened already; compare needs all the features")
    if looks_precomputed(frame):
        raise ValueError("compare takes features, not a dissimilarity; map that with tsne")
    if not np.ptp(frame.to_numpy(), axis=0).any():
        raise ValueError("every feature is constant, so there is nothing to map")


def _several(name: str, given: Any, check: Callable[[Any], Any]) -> tuple[Any, ...]:
    values = np.atleast_1d(np.asarray(given, dtype=object)).tolist()
    if not values:
        raise InputError(Keyword(name), " needs at least one value")
    return tuple(dict.fromkeys(check(value) for value in values))


def _run(pipeline: Pipeline, codes: np.ndarray, shuffles: np.ndarray) -> xr.Dataset:
    maps, costs = pipeline.draw(codes)
    observed = score_maps(maps.reshape(-1, len(codes), 2), codes)
    null = pipeline.score_shuffles(shuffles, maps) if len(shuffles) else no_shuffles(observed)
    variables: dict[str, Any] = {}
    for name, values in _summaries(observed, null).items():
        extra = ("group",) if name.startswith(PER_GROUP) else ("element",) * (values.ndim - 1)
        variables[name] = ((*SETTINGS, *extra), values.reshape(pipeline.shape + values.shape[1:]))
    variables["kl_divergence"] = (SETTINGS, costs)
    variables["map"] = ((*SETTINGS, "element", "axis"), maps)
    if len(shuffles):
        example = pipeline.draw(shuffles[0], unscreened=maps)[0]
        variables["shuffled_map"] = ((*SETTINGS, "element", "axis"), example)
    levels = pipeline.shares, pipeline.metrics, pipeline.perplexities, pipeline.standardize
    coords = {name: list(values) for name, values in zip(SETTINGS, levels, strict=True)}
    return xr.Dataset(variables, {**coords, "axis": ["x", "y"]})


def _summaries(observed: Scores, null: Scores) -> Scores:
    z, adjusted = _max_t(observed["silhouette"], null["silhouette"])
    order = np.lexsort((-observed["silhouette"], -z))
    columns = {"rank": np.argsort(order) + 1, "z": z, "p_adjusted": adjusted}
    for name, values in observed.items():
        columns[name], columns[f"{name}_baseline"] = values, mean_of_defined(null[name])
        if sign := OVERALL.get(name):
            columns[f"{name}_p"] = permutation_p(sign * values, sign * null[name])
    return columns


def _max_t(observed: np.ndarray, null: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return z scores, and p-values against each shuffle's best setting (Westfall and Young)."""
    if len(null) == 0:
        return np.full(len(observed), np.nan), np.full(len(observed), np.nan)
    # The test is exact only if the true labelling is treated like any shuffle. Leaving out the
    # highest score does that, and stops a strong signal from inflating its own yardstick.
    every = np.vstack([observed, null])
    rest = np.sort(every, axis=0)[:-1]
    spread = rest.std(axis=0)
    z = (every - rest.mean(axis=0)) / np.maximum(spread, 1e-9)
    adjusted = permutation_p(z[0], z[1:].max(axis=1, keepdims=True))
    return np.where(spread > 1e-9, z[0], np.nan), adjusted
