"""Turn the user's table and hyperparameters into checked values and a prior."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import check_number
from eatools._errors import InputError, Keyword
from eatools._labels import aligned, is_numbered, with_names
from eatools._numeric import column_spread
from eatools.models._calibrate import Fit, fit_kappa, fit_priors
from eatools.models._chain import Categories, ClusterPrior, Floats, Posterior, whiten
from eatools.models._columns import Table
from eatools.models._hidden import Bounds
from eatools.models._rounding import bounds_of

MAX_COLUMNS = 300


@dataclass(frozen=True)
class Mixture:
    """A table and its model. Rows are in the table's own order."""

    table: Table
    categories: Categories
    discount: float
    used: np.ndarray  # which Gaussian columns are modelled
    fit: Fit

    def gaussian(self, frame: pd.DataFrame, name: str = "data") -> Floats:
        """Return the modelled Gaussian columns of any rows."""
        return self.table.gaussian(frame, name).to_numpy()[:, self.used]

    @cached_property
    def bounds(self) -> Bounds:
        return bounds_of(self.gaussian(self.table.frame), self.fit.roundings)

    def posterior(self, values: Floats, prior: int) -> Posterior:
        return Posterior(values, self.categories, self.fit.priors[prior], self.discount)


def fit_mixture(
    table: Table,
    known: bool,
    discount: float,
    category_prior: float,
    given: dict[str, Any],
    progress: bool,
) -> Mixture:
    """Check the Gaussian hyperparameters that were ``given``, and fit the others."""
    frame = table.gaussian(table.frame)
    given = _checked(given, frame, known)
    weight = check_number("category_prior", category_prior, at_least=1e-6, at_most=1e6)
    categories = Categories(table.codes(table.frame), table.levels, weight)
    values, d = np.ascontiguousarray(frame.to_numpy()), frame.shape[1]
    used = np.ones(d, bool)
    if not d:
        fit = Fit(0, {}, values, [ClusterPrior(np.empty(0), np.empty((0, 0)), 1.0, 0.0)])
    elif "variance" in given:
        mean, variance = given.get("mean", np.median(values, axis=0)), given["variance"]
        kappa = fit_kappa(whiten(values - mean, variance))
        fit = Fit(0, {}, values, [ClusterPrior(mean, variance, kappa, 0 if known else 2 * d + 2)])
    else:
        used = _independent_columns(values)
        fit = fit_priors(values[:, used], categories, known, progress)
    given |= {"mean": given["mean"][used]} if "mean" in given else {}
    fit = fit._replace(priors=[replace(prior, **given) for prior in fit.priors])
    return Mixture(table, categories, discount, used, fit)


def _checked(given: dict[str, Any], frame: pd.DataFrame, known: bool) -> dict[str, Any]:
    """Return fields of the cluster prior, as numbers and arrays that fit the Gaussian columns."""
    given, d = {name: value for name, value in given.items() if value is not None}, frame.shape[1]
    if d > MAX_COLUMNS and not (known and "variance" in given):
        raise InputError(
            f"data has {d:,} columns, and covariances are fitted for at most {MAX_COLUMNS}; "
            "keep its principal components, for example with ",
            Keyword("components", 10),
        )
    if given and not d:
        raise InputError(Keyword(next(iter(given))), " is for Gaussian columns, and data has none")
    if "mean_variance" in given:
        spread = given.pop("mean_variance")
        given["kappa"] = _kappa_of(spread, given.get("variance"), given.get("kappa"), known)
    if "kappa" in given:
        given["kappa"] = check_number("kappa", given["kappa"], at_least=1e-100, at_most=1e100)
    if "dof" in given:
        if known:
            raise InputError(
                *(Keyword("dof"), " belongs to ", Keyword("model", "niw")),
                "; the known-variance model has none",
            )
        given["dof"] = check_number("dof", given["dof"], above=d - 1, at_most=1e8)
    if "mean" in given:
        given["mean"] = _per_column("mean", given["mean"], frame)
    if "variance" in given:
        given["variance"] = _covariance(given["variance"], frame)
    return given


def _kappa_of(mean_variance: float, variance: Any, kappa: float | None, known: bool) -> float:
    if not known or variance is None or np.ndim(variance) or kappa is not None:
        raise InputError(
            *(Keyword("mean_variance"), " needs ", Keyword("model", "known-variance")),
            *(" and one number as the variance; otherwise give only ", Keyword("kappa")),
            ", which is the variance over that of the means",
        )
    variance = check_number("variance", variance, above=0)
    return variance / check_number("mean_variance", mean_variance, above=0)


def _per_column(name: str, value: Any, frame: pd.DataFrame, *, square: bool = False) -> Floats:
    """Return a number for each column, or a matrix; one with names is matched by them."""
    if np.ndim(with_names(value)) == 0:
        value = np.full(frame.shape[1], value)
    value = aligned(value, frame.columns, name, "Gaussian column")
    if value.ndim == 2:
        if not square:
            raise ValueError(f"{name} must be one number, or one for each column")
        across = value.T.to_numpy() if is_numbered(value.columns) else value.T
        value = aligned(across, frame.columns, name, "Gaussian column").T
    try:
        numbers = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be numeric: {error}") from error
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} must be finite for every column")
    return numbers


def _covariance(variance: Any, frame: pd.DataFrame) -> Floats:
    matrix = _per_column("variance", variance, frame, square=True)
    if matrix.ndim == 1:
        matrix = np.diag(matrix)
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise ValueError("variance must be above 0, or a positive definite matrix") from None
    if not np.allclose(matrix, matrix.T, atol=0):
        raise ValueError("variance must be a symmetric matrix")
    return matrix


def _independent_columns(values: Floats) -> np.ndarray:
    """Flag the columns that earlier ones do not determine, as they do a total or a copy.

    A direction with no variance at all would reward large clusters for their size alone.
    """
    if len(values) <= values.shape[1]:
        return np.ones(values.shape[1], bool)
    scaled = (values - values.mean(axis=0)) / column_spread(values)
    left = np.abs(np.diagonal(np.linalg.qr(scaled, mode="r")))
    return left > 1e-6 * len(values) ** 0.5
