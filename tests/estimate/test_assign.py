"""New elements in another sampler's draws, and the manual's recipe on a file that PyMC wrote."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import eatools as ea

ROOT = Path(__file__).parents[2]
# The model of docs/samplers.md in PyMC 5.28.5, saved by ArviZ 0.23.4:
# pm.sample(100, tune=200, chains=2, random_seed=0).to_netcdf(...)
TRACE = ROOT / "tests/io/data/pymc_mixture.nc"


@pytest.mark.parametrize("seed", range(5))
def test_it_follows_the_definition_whatever_the_labels_are_called(seed):
    rng = np.random.default_rng(seed)
    draws, weights = rng.integers(0, 5, (12, 9)), rng.integers(0, 3, 12)
    new, labels = [7, 0, 4], pd.Series(list("aaabbc"), [8, 1, 2, 3, 5, 6])
    expected = pd.DataFrame(0.0, new, [*"abc", "new"])
    for draw, weight in zip(draws, weights / weights.sum(), strict=True):
        for element in new:
            mates = [labels[old] for old in labels.index if draw[old] == draw[element]] or ["new"]
            for cluster in mates:
                expected.loc[element, cluster] += weight / len(mates)
    switched = np.array([rng.permutation(5)[draw] for draw in draws])
    found = ea.from_labels(switched, weights=weights).ea.assign(new, labels)
    pd.testing.assert_frame_equal(found, expected, check_names=False)


@pytest.mark.parametrize(
    ("new", "labels", "message"),
    [(["d"], None, "'d'"), ([*"abc"], None, "every element"), (["c"], {"a": 1}, "entry for 'b'")],
)
def test_bad_names_are_refused(new, labels, message):
    with pytest.raises(ValueError, match=message):
        ea.assign(ea.from_labels([[1, 1, 2]], elements=[*"abc"]), new, labels)


def test_the_manual_takes_pymc_draws_to_the_species_of_new_birds():
    page = (ROOT / "docs/samplers.md").read_text(encoding="utf-8")
    model, _, recipe, _ = re.findall(r"```python3\n(.*?)```", page, re.S)
    z = ea.from_posterior(TRACE)
    with xr.open_datatree(TRACE, engine="h5netcdf") as trace:
        assert np.array_equal(z.element, trace.posterior["bird"])
        drawn = trace.posterior["z"].to_numpy().reshape(200, 90)
        together = (drawn[:, :, None] == drawn[:, None]).mean(axis=0)
        names = {"trace": trace, "summary": ea.summarize(z)}
        exec(model.split("with pm.")[0].replace("import pymc as pm", "") + recipe, names)
    assert np.allclose(ea.pairwise_occurrence(z), together)

    species, labels = ea.datasets.penguins()["class"], names["summary"].labels
    commonest = pd.crosstab(labels, species[labels.index]).idxmax(axis=1)
    best = names["chances"].idxmax(axis=1)
    assert (best.map(commonest) == species[best.index]).mean() >= 0.85
