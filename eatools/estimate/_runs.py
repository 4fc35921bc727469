"""Tell independent runs, which have no mixing to check, from the draws of a Markov chain."""

import re

import numpy as np
import xarray as xr

from eatools._checks import listed
from eatools.estimate.settings import varying_settings
from eatools.samples import CHAIN, DRAW, OBSERVED, SAMPLE, compact_form

# The names that samplers, and R's data frames, give to numbered draws.
_DRAW_NAME = re.compile(
    r"(iter|iteration|it|draw|sweep|sample|step|state|mcmc|[stvxz])?[\W_]*\d+\W?", re.I
)
_SHUFFLES = 199


def has_chain_coordinates(z: xr.DataArray) -> bool:
    """Say whether the array itself claims to hold Markov chains."""
    return CHAIN in z.coords or DRAW in z.coords


def why_independent(z: xr.DataArray) -> str | None:
    """Say what marks the samples as separate runs, or return None if nothing does."""
    z = compact_form(z)
    if z.attrs.get("independent"):
        return "the samples are independent runs"
    if has_chain_coordinates(z):
        return None
    if OBSERVED in z.coords:
        return "the samples are runs on subsets of the elements"
    names = z.get_index(SAMPLE)
    if names.inferred_type == "string":
        named = not all(map(_DRAW_NAME.fullmatch, names))
    else:
        named = names.dtype.kind == "f" and bool((names % 1).any())
    if named:
        return "the samples are named runs"
    settings = varying_settings(z)
    return f"the samples are runs that differ in {listed(settings)}" if settings else None


def order_matters(traces: np.ndarray) -> bool:
    """Test whether any row of (trace, draw) lingers or drifts more than when it is shuffled.

    Independent runs pass for a chain once in 200 times.
    """
    from scipy.stats import rankdata, zscore

    traces = traces[np.ptp(traces, axis=1) > 0]
    if not len(traces):
        return False
    scores, rng = zscore(rankdata(traces, axis=1), axis=1), np.random.default_rng(0)
    length = scores.shape[1]
    side = np.sign(np.arange(length) - (length - 1) / 2)

    def pattern(rows: np.ndarray) -> float:
        return max((rows[:, 1:] * rows[:, :-1]).sum(axis=1).max(), np.abs(rows @ side).max())

    found = pattern(scores) - 1e-9
    return all(pattern(scores[:, rng.permutation(length)]) < found for _ in range(_SHUFFLES))
