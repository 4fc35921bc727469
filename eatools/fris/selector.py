"""Feature selection as a scikit-learn estimator."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from eatools._checks import Seed, check_choice, check_count, random_generator
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools._parallel import progress_bar
from eatools.fris._addel import AdDel, Path, Quality, make_granules
from eatools.fris._inputs import as_pandas, checked_training, checked_values, warn_of_lone_classes
from eatools.fris._scale import Scale
from eatools.fris._sizing import MeanDistanceRule, balanced_sample, choose_size, deal_folds
from eatools.fris._space import POWERS
from eatools.fris._stolp import check_mean, check_threshold
from eatools.fris.classifier import PositionalScoreMixin
from eatools.fris.measures import CRITERIA

_MOST_FEATURES = 200  # the search grows as the cube of the number selected


class _Found(NamedTuple):
    """One search: the sets it found, each feature's own quality, and the units it worked in."""

    path: Path
    scores: np.ndarray
    scale: Scale

    def features(self, size: int) -> list[int]:
        return sorted(self.path[min(size, max(self.path))][1])


class GradSelector(PositionalScoreMixin, SelectorMixin, BaseEstimator):
    """Select a few features in which the classes are compact (FRiS-GRAD).

    Each feature is scored alone. The best ones, and the best small groups of them, are the
    "granules". The search (AdDel) adds the two granules that help most, deletes the one that is
    missed least, and repeats. ``transform`` keeps the selected columns, and ``predict``
    classifies by mean distance in them.

    Parameters
    ----------
    n_features : "cv", "peak" or int
        "cv" chooses the number by cross-validation within the training data, repeating the whole
        search in each fold. "peak" stops where the criterion stops rising, as the paper does; it
        tends to keep too few.
    max_features : int
        The most that "cv" and "peak" may keep, up to 200.
    criterion : {"mean_distance", "compactness"}
        What the search maximises; see :func:`compactness`. The paper's is "compactness".
    mean : {"geometric", "arithmetic"}, optional
        How the search averages the criterion over the classes; the defaults are those of
        :func:`compactness`. Single features are always screened by the arithmetic mean.
    granule_size : {1, 2, 3}
        The most features in a granule. Pairs find features that separate classes only together.
    n_candidates : int
        How many features enter the search, and how many granules of each size. It is raised to
        1.5 times the number of features sought if it is less.
    metric : {"euclidean", "manhattan", "madd"}
        A precomputed dissimilarity has no features to select, so it is refused.
    threshold : float
        As for :class:`StolpClassifier`; used by the "compactness" criterion.
    standardize : bool
        Search and predict with features scaled to unit variance, so that their units do not
        matter. ``transform`` returns them unscaled.
    cv : int
        The number of inner folds.
    max_objects : int
        Of more objects than this, the search uses a random sample, thinning large classes first.
    seed : int, Generator or None
        Fixes the inner folds and that sample.

    Attributes
    ----------
    features_ : Index
        Names of the selected features, in the table's order.
    scores_ : Series
        Each feature's quality alone; NaN for a constant feature, which is never selected.
    history_ : DataFrame
        For each number of features, the best ``features`` found and their ``quality``, and with
        "cv" the held-out ``accuracy``, which is optimistic at the size that it helped to choose.

    Notes
    -----
    Among thousands of features some separate any labels by chance. Estimate accuracy only with
    the selector inside the cross-validation, alone or in a pipeline.

    Examples
    --------
    >>> data = np.random.default_rng(0).normal(size=(60, 500))
    >>> data[:30, [7, 70, 170]] += 2
    >>> GradSelector(n_features=3).fit(data, [0] * 30 + [1] * 30).features_.tolist()
    [7, 70, 170]
    """

    def __init__(
        self,
        n_features: int | str = "cv",
        *,
        max_features: int = 20,
        criterion: str = "mean_distance",
        mean: str | None = None,
        granule_size: int = 2,
        n_candidates: int = 30,
        metric: str = "euclidean",
        threshold: float = 0.0,
        standardize: bool = True,
        cv: int = 5,
        max_objects: int = 500,
        seed: Seed = 0,
    ) -> None:
        self.n_features = n_features
        self.max_features = max_features
        self.criterion = criterion
        self.mean = mean
        self.granule_size = granule_size
        self.n_candidates = n_candidates
        self.metric = metric
        self.threshold = threshold
        self.standardize = standardize
        self.cv = cv
        self.max_objects = max_objects
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        """Select features of the table ``X``, whose classes are ``y``."""
        self._check_parameters()
        training = checked_training(self, X, y, self.metric)
        self._check_table(training.values, training.codes)
        warn_of_lone_classes(training, "which counts as a rival but is left out of the criterion")
        rng = random_generator(self.seed)
        rows = balanced_sample(training.codes, int(self.max_objects), rng)
        require_memory(32 * len(rows) ** 2, f"searching {len(rows):,} objects", "lower max_objects")
        values, codes = training.values[rows], training.codes[rows]
        folds = deal_folds(codes, self.cv, rng) if self.n_features == "cv" else []
        with progress_bar(len(folds) + 1, "selecting features") as bar:
            found = self._search(training.values, training.codes, rows)
            parts = []
            for held_out in folds:
                bar.update()
                parts.append(self._held_out_margins(values, codes, held_out, max(found.path)))
        names = getattr(as_pandas(X), "columns", range(values.shape[1]))
        self._describe(found, np.hstack(parts) if parts else None, pd.Index(names))
        self._found, self.classes_ = found, training.classes
        self._rule = MeanDistanceRule(found.scale.apply(values, self._kept), codes, self.metric)
        return self

    def _check_parameters(self) -> None:
        if isinstance(self.n_features, str):
            check_choice("n_features, unless it is a number,", self.n_features, ("cv", "peak"))
        else:
            check_count("n_features", self.n_features, maximum=_MOST_FEATURES)
        if self.metric == "precomputed":
            raise InputError(
                "a precomputed dissimilarity has no features to select; pass the table of "
                "features, with ",
                Keyword("metric", "madd"),
                " if that is the dissimilarity you want",
            )
        check_choice("metric", self.metric, (*POWERS, "madd"))
        check_choice("criterion", self.criterion, CRITERIA)
        check_choice("standardize", self.standardize, (True, False))
        check_mean(self.mean, self.criterion)
        check_threshold(self.threshold)
        check_count("granule_size", self.granule_size, maximum=3)
        check_count("max_features", self.max_features, maximum=_MOST_FEATURES)
        for name, least in {"n_candidates": 1, "cv": 2, "max_objects": 6}.items():
            check_count(name, getattr(self, name), least)

    def _check_table(self, values: np.ndarray, codes: np.ndarray) -> None:
        if np.bincount(codes).max() < 2:
            raise ValueError("every object has a class of its own; some class needs two or more")
        varying = int(Scale.of(values, False).varies.sum())
        if not varying:
            raise ValueError("every feature is constant, so none can be selected")
        if not isinstance(self.n_features, str) and self.n_features > varying:
            raise InputError(
                Keyword("n_features", self.n_features),
                f" is too many: the table has {varying} feature(s) that vary",
            )

    def _search(self, values: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> _Found:
        """Search on ``rows``, which are sorted by class. Scaling and screening see all rows."""
        scale = Scale.of(values, self.standardize)
        scaled = scale.apply(values)

        def quality_on(rows: np.ndarray) -> Quality:
            mean = check_mean(self.mean, self.criterion)
            settings = self.metric, self.criterion, mean, float(self.threshold)
            return Quality(scaled.T.take(rows, axis=1), codes[rows], *settings)

        quality = screening = quality_on(rows)
        if len(rows) < len(values) and self.criterion == "mean_distance":  # it only needs a sort
            screening = quality_on(np.argsort(codes, kind="stable"))
        scores = np.where(scale.varies, screening.of_each_feature(), np.nan)
        peak = self.n_features == "peak"
        most = int(self.max_features if isinstance(self.n_features, str) else self.n_features)
        count = max(int(self.n_candidates), math.ceil(1.5 * most))
        pool = np.argsort(-scores, kind="stable")[: min(count, max(scale.varies.sum(), 1))]
        size = int(self.granule_size)
        search = AdDel(quality, make_granules(quality, pool, min(size, most), count))
        path = search.until_peak(most) if peak else search.until_size(most)
        return _Found(path, scores, scale)

    def _held_out_margins(
        self, values: np.ndarray, codes: np.ndarray, held_out: np.ndarray, most: int
    ) -> np.ndarray:
        """Search without the held-out objects, and return their margins at each size."""
        found = self._search(values[~held_out], codes[~held_out], np.arange((~held_out).sum()))
        margins = []
        for size in range(1, most + 1):
            points = found.scale.apply(values, found.features(size))
            rule = MeanDistanceRule(points[~held_out], codes[~held_out], self.metric)
            margins.append(rule.margins(points[held_out], codes[held_out]))
        return np.array(margins)

    def _describe(self, found: _Found, margins: np.ndarray | None, names: pd.Index) -> None:
        history = pd.DataFrame(
            [(value, tuple(names[sorted(features)])) for value, features in found.path.values()],
            index=pd.Index(list(found.path), name="n_features"),
            columns=["quality", "features"],
        )
        if margins is not None:
            history.insert(1, "accuracy", (margins > 0).mean(axis=1))
            size = choose_size(margins)
        elif isinstance(self.n_features, str):  # "peak", or no class is large enough for "cv"
            size = int(history["quality"].idxmax())
        else:
            size = int(self.n_features)
        self._kept = found.features(size)
        self.features_, self.history_ = names[self._kept], history
        self.scores_ = pd.Series(found.scores, index=names, name="quality")

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "features_")
        return np.isin(np.arange(self.n_features_in_), self._kept)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class that each row is nearest to on average, in the selected features.

        Half the mean distance within a class is taken off the mean distance to it, so that tight
        classes are not favoured. The sizes of the classes play no part.
        """
        nearest = self._to_classes(X).argmin(axis=1)
        return self.classes_[nearest]

    def decision_function(self, X: Any) -> np.ndarray:
        """Return minus the distances ``predict`` compares; for two classes, their difference."""
        near = -self._to_classes(X)
        return near[:, 1] - near[:, 0] if len(self.classes_) == 2 else near

    def _to_classes(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "features_")
        values = checked_values(self, X, reset=False)
        return self._rule.to_classes(self._found.scale.apply(values, self._kept))
