"""The prototype classifier."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_non_negative

from eatools._checks import listed, shown
from eatools._parallel import spans, thread_map
from eatools.fris._inputs import (
    Training,
    as_pandas,
    by_position,
    checked_training,
    checked_values,
    names_of,
)
from eatools.fris._scale import scaled, wanted_scale
from eatools.fris._space import BLOCK_CELLS, Metric, Space, check_metric, class_bounds, distances
from eatools.fris._stolp import (
    check_threshold,
    find_prototypes,
    nearest_prototypes,
    nearest_rival,
    rival_similarity,
)
from eatools.fris.censor import Censor

_TIE = 1e-12  # the rounding of standardized features must not settle a tie


class PositionalScoreMixin(ClassifierMixin):
    """Makes ``score`` warn of names in another order, as ``fit`` does."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the rows of ``X`` whose class is predicted correctly."""
        by_position(X, y)
        if sample_weight is not None:
            by_position(X, sample_weight, "sample_weight")
        return super().score(X, y, sample_weight)


class StolpClassifier(PositionalScoreMixin, BaseEstimator):
    """Describe each class by a few of its own objects, and classify by the nearest (FRiS-Stolp).

    A prototype ("stolp") defends the objects of its class that are nearer to it than to their
    nearest enemy. Prototypes are chosen one by one, for defending the most and intruding the
    least on other classes, until every object is defended. So every training object that was not
    censored is predicted correctly, unless identical objects have different labels.

    Parameters
    ----------
    threshold : float in [0, 1)
        The rival similarity above which an object counts as defended. Higher gives more prototypes.
    metric : str or callable
        "euclidean", "manhattan", "chebyshev", "cosine", "correlation", "canberra", "braycurtis",
        "hamming", "jaccard", a symmetric function of two rows, or "precomputed". With that,
        ``fit`` takes a square dissimilarity, and ``predict`` takes the dissimilarities of new
        objects (rows) to the training objects (columns).
    censor : bool or Censor
        First remove outliers, with a default or the given :class:`Censor`, whose metric, threshold
        and scaling are replaced by the classifier's. With False every training label is
        reproduced, so each stray object becomes a prototype.
    standardize : "auto" or bool
        Give the features mean 0 and variance 1 on the training data, so that their units do not
        matter. "auto" does so for the Euclidean, Manhattan and Chebyshev distances.

    Attributes
    ----------
    prototypes_ : DataFrame
        The prototypes by name, with their ``class`` and the ``size`` of their cluster, the most
        typical of each class first.
    prototype_indices_ : ndarray
        Their positions in the training table, in the same order.
    objects_ : DataFrame
        Every training object's ``class``, ``role`` ("prototype", "member" or "removed"), nearest
        ``prototype`` of its class, and ``similarity`` to it.
    nearest_indices_ : ndarray
        The position in the training table of each object's ``prototype``.
    compactness_ : Series
        Each class's compactness, after censoring.
    censor_ : Censor or None
        The fitted censor.
    standardized_ : bool
        Whether the features were standardized.

    Notes
    -----
    ``StolpClassifier(censor=False, standardize=False)`` is the paper's FRiS-Stolp.

    Examples
    --------
    >>> line = [[0], [1], [2], [5], [6], [7]]
    >>> model = StolpClassifier().fit(line, list("AAABBB"))
    >>> model.prototype_indices_.tolist()
    [1, 4]
    >>> model.assign([[3]])
      class  prototype  confidence
    0     A          1         0.2
    """

    def __init__(
        self,
        *,
        threshold: float = 0.0,
        metric: Metric = "euclidean",
        censor: bool | Censor = True,
        standardize: bool | str = "auto",
    ) -> None:
        self.threshold = threshold
        self.metric = metric
        self.censor = censor
        self.standardize = standardize

    def fit(self, X: Any, y: Any) -> Self:
        """Choose prototypes from the table ``X``, whose classes are ``y``."""
        check_metric(self.metric)
        threshold, censor = check_threshold(self.threshold), self._new_censor()
        training = checked_training(self, X, y, self.metric)
        self._scale = wanted_scale(training.values, self.metric, self.standardize)
        self.standardized_ = self._scale is not None
        training = training._replace(values=scaled(training.values, self._scale))
        space = Space.build(training.values, training.codes, self.metric)
        kept = np.arange(len(space)) if censor is None else censor._search(training, space)
        everyone = len(kept) == len(space)
        cover = find_prototypes(space if everyone else space.take(kept), threshold, "prototypes")
        if len(twins := np.sort(space.rows[kept[cover.enemy == 0]])):
            warnings.warn(
                f"objects {listed(training.names[twins])} are each identical to one of another "
                "class, so they cannot all be predicted correctly",
                stacklevel=2,
            )
        roles = np.full(len(space), "removed", dtype=object)
        roles[kept] = np.where(cover.chosen, "prototype", "member")
        owner, similarity = cover.owner, cover.similarity
        if not everyone:
            owner, similarity = nearest_prototypes(space, roles == "prototype")
        self._describe(training, *map(space.unsorted, (roles, space.rows[owner], similarity)))
        classes = pd.Index(training.classes, name="class")
        self.compactness_ = pd.Series(cover.compactness, index=classes, name="compactness")
        self.classes_, self.censor_ = training.classes, censor
        return self

    def _new_censor(self) -> Censor | None:
        if not isinstance(self.censor, Censor | bool | np.bool_ | None):
            raise TypeError(f"censor must be True, False or a Censor, not {shown(self.censor)}")
        if not self.censor:
            return None
        censor = clone(self.censor) if isinstance(self.censor, Censor) else Censor()
        shared = ("metric", "threshold", "standardize")
        return censor.set_params(**{name: getattr(self, name) for name in shared})

    def _describe(
        self, training: Training, roles: np.ndarray, owner: np.ndarray, similarity: np.ndarray
    ) -> None:
        names, labels = training.names, training.classes[training.codes]
        sizes = np.bincount(owner[roles != "removed"], minlength=len(names))
        found = np.flatnonzero(roles == "prototype")
        found = found[np.lexsort((-sizes[found], training.codes[found]))]
        columns = {"class": labels, "role": roles, "prototype": names[owner].to_numpy()}
        self.objects_ = pd.DataFrame({**columns, "similarity": similarity}, index=names)
        self.prototypes_ = pd.DataFrame(
            {"class": labels[found], "size": sizes[found]}, names[found]
        )
        self.prototype_indices_, self.nearest_indices_ = found, owner
        self._codes = training.codes[found]
        self._points = None if self.metric == "precomputed" else training.values[found]

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each row's nearest prototype.

        Among equally near prototypes the commonest class wins, and then the first.
        """
        nearest, _ = self._compare(X)
        return self.classes_[self._codes[nearest]]

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each row's similarity to each class, in rivalry with the nearest other class.

        With two classes only the second one's is returned, as scikit-learn expects.
        """
        _, similarity = self._compare(X)
        return similarity[:, 1] if len(self.classes_) == 2 else similarity

    def assign(self, X: Any) -> pd.DataFrame:
        """Return each row's ``class``, nearest ``prototype`` and ``confidence``, by name.

        Confidence is the rival similarity to that prototype: 0 on the border between classes
        and 1 at the prototype. It is not a probability.
        """
        nearest, similarity = self._compare(X)
        columns = {
            "class": self.classes_[self._codes[nearest]],
            "prototype": self.prototypes_.index[nearest].to_numpy(),
            "confidence": similarity.max(axis=1),
        }
        return pd.DataFrame(columns, index=names_of(X, len(nearest)))

    def _compare(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's nearest prototype, and its similarity to each class."""
        check_is_fitted(self, "prototypes_")
        if self._points is None:
            values = checked_values(self, self._in_training_order(as_pandas(X)), reset=False)
            check_non_negative(values, "a precomputed dissimilarity")
        else:
            values = scaled(checked_values(self, X, reset=False), self._scale)
        starts = class_bounds(self._codes)[:-1]

        def compare(span: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
            rows = values[slice(*span)]
            if self._points is None:
                block = rows[:, self.prototype_indices_]
            else:
                block = distances(rows, self._points, self.metric)
            to_classes = np.minimum.reduceat(block, starts, axis=1)
            tied = block <= to_classes.min(axis=1, keepdims=True) * (1 + _TIE)
            winner = np.add.reduceat(tied, starts, axis=1, dtype=np.int32).argmax(axis=1)
            nearest = (tied & (self._codes == winner[:, None])).argmax(axis=1)
            return nearest, rival_similarity(to_classes, nearest_rival(to_classes))

        blocks = spans(len(values), BLOCK_CELLS // len(self._codes))
        nearest, similarity = zip(*thread_map(compare, blocks, "classifying"), strict=True)
        return np.concatenate(nearest), np.concatenate(similarity)

    def _in_training_order(self, table: Any) -> Any:
        """Pick the columns of a named dissimilarity that stand for the training objects."""
        names = self.objects_.index
        if not isinstance(table, pd.DataFrame) or table.columns.equals(names):
            return table
        if table.columns.equals(pd.RangeIndex(len(names))):
            return table
        if not table.columns.is_unique:
            raise ValueError("the columns of the dissimilarity cannot be matched: names repeat")
        positions = table.columns.map(str).get_indexer(names.map(str))
        if (positions >= 0).all():
            return table.iloc[:, positions].set_axis(names, axis=1)
        if names.equals(pd.RangeIndex(len(names))):  # fitted without names
            return table
        raise ValueError(
            f"the dissimilarity has no column for training objects {listed(names[positions < 0])}"
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
