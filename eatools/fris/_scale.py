"""Put features on one scale, so that their units do not decide which objects are near."""

from typing import Any, NamedTuple

import numpy as np

from eatools._checks import check_choice
from eatools._errors import InputError, Keyword

# The others read signs, zeros or the profile of a row, which standardizing would destroy.
_BY_DIFFERENCES = ("euclidean", "manhattan", "cityblock", "chebyshev")


class Scale(NamedTuple):
    """Each feature's centre and unit. A constant feature has an infinite unit, and becomes 0."""

    centre: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, standardize: bool = True) -> "Scale":
        """Measure in standard deviations, or else in one unit that keeps squares in range."""
        centre, width = values.mean(axis=0), np.ptp(values, axis=0)
        varies = width > 4 * np.spacing(np.abs(centre))
        unit = np.where(varies, width if standardize else width.max(), np.inf)
        if standardize:
            scaled = (values - centre) / unit
            unit[varies] *= np.sqrt(np.einsum("ij,ij->j", scaled, scaled)[varies] / len(values))
        return cls(centre, unit)

    @property
    def varies(self) -> np.ndarray:
        return np.isfinite(self.unit)

    def apply(self, values: np.ndarray, features: Any = slice(None)) -> np.ndarray:
        return (values[:, features] - self.centre[features]) / self.unit[features]


def wanted_scale(values: np.ndarray, metric: Any, standardize: Any) -> Scale | None:
    """Return the scale that the settings ask for, or None to take the values as they are."""
    if check_choice("standardize", standardize, ("auto", True, False)) == "auto":
        standardize = metric in _BY_DIFFERENCES and values.shape[1] > 1
    if standardize and metric == "precomputed":
        raise InputError(Keyword("standardize", True), " needs features, not a dissimilarity")
    return Scale.of(values) if standardize else None


def scaled(values: np.ndarray, scale: Scale | None) -> np.ndarray:
    return values if scale is None else scale.apply(values)
