"""Judge how well a map separates groups, against what shuffled labels achieve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import Seed
from eatools._errors import InputError, Keyword
from eatools._labels import split_labels
from eatools._precomputed import looks_precomputed
from eatools.embedding.classical import manova_tests, mardia_tests
from eatools.embedding.features import anova_f, best_first, n_kept, screened
from eatools.embedding.inputs import (
    Screening,
    derived_frame,
    group_codes,
    labelled_table,
    screening_of,
)
from eatools.embedding.maps import ITERATIONS, tsne, whole_seed
from eatools.embedding.pipeline import (
    PERMUTATIONS,
    Pipeline,
    no_shuffles,
    shuffled_codes,
    stack_scores,
    warn_no_baseline,
)
from eatools.embedding.scores import (
    OVERALL,
    Scores,
    mean_of_defined,
    permutation_p,
    score_groupings,
    score_maps,
)


@dataclass(frozen=True, repr=False, eq=False)
class Separation:
    """How well a map separates groups. A baseline is a score's mean over shuffled labels.

    Attributes
    ----------
    scores : DataFrame
        The ``value``, ``baseline`` and permutation ``p_value`` of the mean silhouette, Wilks'
        lambda (small is good), Pillai's trace and Box's M. NaN means undefined.
    groups : DataFrame
        Each group's size, mean silhouette and Mardia's moments, with baselines.
    objects : DataFrame
        Each row's group and silhouette, with its baseline.
    null : DataFrame
        The overall scores of every shuffle.
    map : DataFrame
        The points that were scored.
    shuffled_map : DataFrame or None
        The points and groups of the first shuffle: what no structure looks like.
    tests, normality : DataFrame or None
        The textbook MANOVA, Box and Mardia tests. None after screening, which they ignore.
    screened : bool
        Whether the features were chosen by the labels.
    """

    scores: pd.DataFrame
    groups: pd.DataFrame
    objects: pd.DataFrame
    null: pd.DataFrame
    map: pd.DataFrame
    shuffled_map: pd.DataFrame | None
    tests: pd.DataFrame | None
    normality: pd.DataFrame | None
    screened: bool

    def __repr__(self) -> str:
        if self.null.empty:
            basis = "No shuffles, so no baseline" + " for these screened features" * self.screened
        else:
            basis = f"Baseline: the mean of {len(self.null):,} shuffles of the labels"
            basis += ", each screened afresh" * self.screened
        groups = self.groups[["size", "silhouette", "silhouette_baseline"]]
        tables = [
            table.rename_axis(None).to_string(float_format="{:.3g}".format, na_rep="undefined")
            for table in (self.scores, groups)
        ]
        heading = f"Separation of {len(self.groups)} groups among {len(self.objects):,} rows"
        return "\n\n".join([f"{heading}\n{basis}", *tables])


def separation(
    data: Any, labels: Any, *, permutations: int = PERMUTATIONS, seed: Seed = 0
) -> Separation:
    """Score how well the groups separate on a map, and test that by shuffling the labels.

    If the map was drawn from the result of :func:`screen`, every shuffle repeats the screening
    and the embedding, and the textbook p-values are withheld.

    Parameters
    ----------
    data : DataFrame, DataArray or array
        Coordinates, as from :func:`tsne`, with any number of columns.
    labels : Series, sequence or str
        One label for each row (a Series is matched by name), or the name of a column.
    permutations : int
        The number of shuffles. No p-value can be below ``1 / (permutations + 1)``.
    seed : int, Generator or None
        Fixes the shuffles.

    Notes
    -----
    Screening is recognised from ``attrs``. If you chose features by the labels yourself, or
    passed through a bare array or a file, use :func:`permutation_test` on all the features.

    Examples
    --------
    >>> points = [(0, 0), (1, 0), (0, 1), (2, 3), (4, 1), (5, 3), (6, 1), (7, 4)]
    >>> result = separation(points, list("aaaabbbb"))
    >>> result.scores.loc["silhouette", "value"].round(2).item()
    0.5
    """
    result = _judge(data, labels, permutations, seed)
    if result.screened and result.null.empty:
        warn_no_baseline()
    return result


def permutation_test(
    data: Any,
    labels: Any,
    share: float = 0.05,
    metric: str = "euclidean",
    *,
    perplexity: float | None = None,
    p: float | None = None,
    standardize: bool = False,
    permutations: int = PERMUTATIONS,
    iterations: int = ITERATIONS,
    seed: Seed = 0,
) -> Separation:
    """Screen, embed and score in one call, and again for every shuffle of the labels.

    ``data`` holds all the features. The parameters are those of :func:`screen`, :func:`tsne`
    and :func:`separation`; ``share=1`` keeps every feature. The test assumes that rows are
    exchangeable when there are no groups, which replicates and batches can break.

    Examples
    --------
    Screened noise scores well, but no better than its baseline:

    >>> noise = np.random.default_rng(0).normal(size=(30, 2000))
    >>> result = permutation_test(noise, [0, 1, 2] * 10, share=0.05, permutations=19)
    >>> value, baseline, p_value = result.scores.loc["silhouette"]
    >>> value > 0.5, baseline > 0.5
    (True, True)
    """
    data, labels = split_labels(data, labels, allow_missing=True)
    if metric == "precomputed" or looks_precomputed(data):
        raise InputError(
            "a dissimilarity has no features to screen by ",
            Keyword("share"),
            '; test it with separation(tsne(matrix, "precomputed"), labels)',
        )
    seed = whole_seed(seed)
    layout = tsne(
        screened(data, labels, share),
        metric,
        perplexity=perplexity,
        p=p,
        standardize=standardize,
        iterations=iterations,
        seed=seed,
    )
    result = _judge(layout, labels, permutations, seed)
    if result.screened and result.null.empty:
        warn_no_baseline()
    return result


def _judge(data: Any, labels: Any, permutations: int, seed: Seed) -> Separation:
    frame, labels = labelled_table(data, labels)
    if looks_precomputed(frame):
        raise ValueError("separation takes coordinates, not a dissimilarity; map it with tsne")
    codes, groups = group_codes(labels)
    shuffles = shuffled_codes(codes, permutations, seed)
    points, record = frame.to_numpy(), screening_of(data)
    observed = {name: x[0] for name, x in score_maps(points[None], codes).items()}
    null, shuffled_map = no_shuffles(observed), None
    if len(shuffles):
        if record is None:
            null, example = score_groupings(points, shuffles), points
        else:
            null, example = _repeat_screening(record, points, codes, shuffles)
        shuffled_map = pd.DataFrame(example, frame.index, frame.columns)
        shuffled_map.insert(frame.shape[1], "group", groups[shuffles[0]], allow_duplicates=True)
    sizes, p = np.bincount(codes), frame.shape[1]
    tests = normality = None
    if record is None:
        wilks, pillai, box_m = (float(observed[name]) for name in ("wilks", "pillai", "box_m"))
        tests = manova_tests(wilks, pillai, box_m, sizes, p)
        moments = observed["mardia_skewness"], observed["mardia_kurtosis"]
        normality = mardia_tests(*moments, sizes, p).set_axis(groups)
    per_group = _beside_baselines(observed, null, "group_", "mardia_")
    per_object = _beside_baselines(observed, null, "object_")
    return Separation(
        scores=_overall_table(observed, null),
        groups=pd.DataFrame({"size": sizes, **per_group}, groups),
        objects=pd.DataFrame({"group": labels.array, **per_object}, frame.index),
        null=pd.DataFrame({name: null[name] for name in OVERALL}).rename_axis("shuffle"),
        map=derived_frame(points.copy(), frame.index, frame.columns, data, {}),
        shuffled_map=shuffled_map,
        tests=tests,
        normality=normality,
        screened=record is not None,
    )


def _overall_table(observed: Scores, null: Scores) -> pd.DataFrame:
    rows = [
        (observed[x], mean_of_defined(null[x]), permutation_p(sign * observed[x], sign * null[x]))
        for x, sign in OVERALL.items()
    ]
    index = pd.Index(OVERALL, name="score")
    return pd.DataFrame(np.array(rows), index, ["value", "baseline", "p_value"])


def _beside_baselines(observed: Scores, null: Scores, *prefixes: str) -> Scores:
    columns = {}
    for prefix in prefixes:
        for name in (name for name in observed if name.startswith(prefix)):
            columns[name.removeprefix(prefix)] = observed[name]
            columns[f"{name.removeprefix(prefix)}_baseline"] = mean_of_defined(null[name])
    return columns


def _repeat_screening(
    record: Screening, points: np.ndarray, codes: np.ndarray, shuffles: np.ndarray
) -> tuple[Scores, np.ndarray]:
    """Return the scores of the shuffles and the points of the first one.

    The recorded steps are trusted only if they lead to the given points again.
    """
    refusal = InputError(
        "these points come from screened features, but the steps cannot be repeated on shuffled "
        "labels: the rows, values or labels have changed since, or the full table is gone. Use "
        "permutation_test on all the features, or ",
        Keyword("permutations", 0),
        " for bare scores",
    )
    if record.source is None or len(record.source) != len(points):
        raise refusal
    values = np.ascontiguousarray(record.source.to_numpy())
    if {"metric", "perplexity"} <= record.keys():
        pipeline = Pipeline.recorded(values, record)
        maps = pipeline.draw(codes)[0]
        if not np.array_equal(maps.reshape(-1, 2), points):
            raise refusal
        null = pipeline.score_shuffles(shuffles, maps)
        example = pipeline.draw(shuffles[0])[0].reshape(-1, 2)
    else:
        count = n_kept(record["share"], values.shape[1])

        def kept(codes: np.ndarray) -> np.ndarray:
            return values[:, best_first(anova_f(values, codes))[:count]]

        if not np.array_equal(kept(codes), points):
            raise refusal
        null = stack_scores(lambda codes: score_maps(kept(codes)[None], codes), shuffles, True)
        example = kept(shuffles[0])
    return {name: x[:, 0] for name, x in null.items()}, example
