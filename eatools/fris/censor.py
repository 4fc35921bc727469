"""Outlier removal as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from eatools._checks import check_choice, check_count, check_number
from eatools.fris._censoring import EXHAUSTIVE_UP_TO, Censoring
from eatools.fris._inputs import Training, as_pandas, checked_training, warn_of_lone_classes
from eatools.fris._scale import scaled, wanted_scale
from eatools.fris._space import Metric, Space, check_metric
from eatools.fris._stolp import check_mean, check_threshold


class Censor(BaseEstimator):
    """Remove the objects that make their classes hard to describe (FRiS-Censor).

    A mislabelled or stray object needs a prototype of its own, and makes its neighbours need
    more. Each step removes small clusters of FRiS-Stolp. Of the samples on the way, the one kept
    has the highest ``quality = (share of objects kept) ** alpha * compactness``.

    Parameters
    ----------
    alpha : float
        The price of removing objects; higher removes fewer.
    max_share : float
        The largest share of the objects that may go.
    max_cluster : int
        Only clusters of at most this many objects may go. Every class keeps two objects.
    mean : {"geometric", "arithmetic"}
        How compactness is averaged over the classes.
    search : {"auto", "exhaustive", "ranked"}
        "exhaustive" tries each candidate cluster at each step, at a cost that grows as the fourth
        power of the number of objects. "ranked" takes about ten steps, each removing the clusters
        that lie deepest among rivals, and grows as the square. "auto" is exhaustive up to 200.
    balanced : bool
        In the share kept, losing a tenth of any class costs as much as a tenth of the largest.
        The paper counts all objects alike, which makes a rare class cheap to remove.
    metric, threshold, standardize
        As for :class:`StolpClassifier`.

    Attributes
    ----------
    sample_indices_ : ndarray
        Positions of the rows kept.
    removed_ : Index
        Names of the rows removed.
    history_ : DataFrame
        For each step, the objects ``removed`` so far, the number of ``prototypes``, the
        ``compactness`` and the ``quality``.

    Notes
    -----
    Censor training data only: removing hard cases from test data inflates any score. In
    cross-validation use ``StolpClassifier`` or imbalanced-learn's pipeline.

    Examples
    --------
    >>> line = [[0], [1], [2], [3], [8.4], [7], [8], [9], [10]]
    >>> Censor().fit(line, list("AAAAABBBB")).removed_.tolist()
    [4]
    """

    def __init__(
        self,
        *,
        alpha: float = 5.0,
        max_share: float = 0.2,
        max_cluster: int = 4,
        mean: str = "geometric",
        search: str = "auto",
        balanced: bool = True,
        metric: Metric = "euclidean",
        threshold: float = 0.0,
        standardize: bool | str = "auto",
    ) -> None:
        self.alpha = alpha
        self.max_share = max_share
        self.max_cluster = max_cluster
        self.mean = mean
        self.search = search
        self.balanced = balanced
        self.metric = metric
        self.threshold = threshold
        self.standardize = standardize

    def fit(self, X: Any, y: Any) -> Self:
        """Find the objects to remove from the table ``X``, whose classes are ``y``."""
        self._fit(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Return the table and the labels without the outliers, keeping their names.

        A precomputed dissimilarity loses their columns too.
        """
        training, kept = self._fit(X, y), self.sample_indices_
        X, y, names = as_pandas(X), as_pandas(y), training.names[kept]
        if self.metric == "precomputed":
            table = training.values[np.ix_(kept, kept)]
            table = pd.DataFrame(table, names, names) if isinstance(X, pd.DataFrame) else table
        else:
            table = X.iloc[kept] if isinstance(X, pd.DataFrame) else training.values[kept]
        if isinstance(y, pd.Series):
            return table, y.iloc[kept]
        return table, training.classes[training.codes[kept]]

    def _fit(self, X: Any, y: Any) -> Training:
        check_metric(self.metric)
        training = checked_training(self, X, y, self.metric)
        scale = wanted_scale(training.values, self.metric, self.standardize)
        self._search(
            training, Space.build(scaled(training.values, scale), training.codes, self.metric)
        )
        warn_of_lone_classes(training, "which censoring keeps and leaves out of the compactness")
        return training

    def _search(self, training: Training, space: Space) -> np.ndarray:
        """Set the learned attributes, and return the positions in ``space`` that are kept."""
        search = check_choice("search", self.search, ("auto", "exhaustive", "ranked"))
        settings = Censoring(
            threshold=check_threshold(self.threshold),
            alpha=check_number("alpha", self.alpha, at_least=0),
            max_share=check_number("max_share", self.max_share, at_least=0, below=1),
            max_cluster=check_count("max_cluster", self.max_cluster),
            mean=check_mean(self.mean),
            balanced=check_choice("balanced", self.balanced, (True, False)),
            exhaustive=search == "exhaustive"
            or (search == "auto" and len(space) <= EXHAUSTIVE_UP_TO),
        )
        kept, self.history_ = settings.run(space)
        self.sample_indices_ = np.sort(space.rows[kept])
        self.removed_ = training.names.delete(self.sample_indices_)
        return kept

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
