"""from_posterior on the objects and files of PyMC and ArviZ."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import eatools as ea

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(0, 3, (2, 5, 4))
FEATURES = RANDOM.integers(0, 2, (2, 5, 4, 3))
POSTERIOR = xr.Dataset(
    {
        "z": (("chain", "draw", "obs"), LABELS),
        "mu": (("chain", "draw", "component"), RANDOM.random((2, 5, 3))),
        "n": (("chain", "draw"), np.ones((2, 5), int)),
    },
    {"chain": [0, 1], "draw": range(10, 15), "obs": list("abcd"), "site": ("obs", list("xxyy"))},
)
TREE = xr.DataTree.from_dict({"posterior": POSTERIOR, "prior": POSTERIOR.isel(chain=[0])})


def partitions(labels):
    return [pd.factorize(row)[0].tolist() for row in np.reshape(labels, (-1, 4))]


def check_labels(z):
    assert ea.to_labels(z).to_numpy().tolist() == partitions(LABELS)
    assert z.chain.values.tolist() == [0] * 5 + [1] * 5
    assert z.draw.values.tolist() == [10, 11, 12, 13, 14] * 2
    assert (list(z.element.values), list(z.site.values)) == (list("abcd"), list("xxyy"))


@pytest.mark.parametrize(
    "source",
    [
        TREE,
        TREE["posterior"],
        SimpleNamespace(posterior=POSTERIOR),
        POSTERIOR,
        POSTERIOR.astype(float),
        POSTERIOR.z.transpose("obs", "draw", "chain"),
        POSTERIOR.z.chunk(draw=2),
        POSTERIOR.z.rename(obs="sample"),
        POSTERIOR.stack(sample=("chain", "draw")),  # as arviz.extract gives
    ],
)
def test_labels_keep_their_coordinates(source):
    check_labels(ea.from_posterior(source))


def test_files(tmp_path):
    path = tmp_path / "trace.nc"
    TREE.to_netcdf(path, engine="h5netcdf")
    check_labels(ea.from_posterior(path, "z"))
    assert ea.from_posterior(path, group="prior").sizes["sample"] == 5
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(ValueError, match="truncated"):
        ea.from_posterior(path)


def test_burn_in_and_thinning_count_within_chains():
    z = ea.from_posterior(TREE, burn_in=1, thin=3)
    assert z.draw.values.tolist() == [11, 14, 11, 14]
    assert ea.to_labels(z).to_numpy().tolist() == partitions(LABELS[:, 1::3])
    assert ea.from_posterior(POSTERIOR.sel(chain=1), burn_in=2).sizes["sample"] == 3


@pytest.mark.parametrize(
    ("dims", "swap", "options"),
    [
        (("Z_dim_0", "Z_dim_1"), False, {}),
        (("feature", "row"), True, {}),
        (("u", "obs"), True, {}),
        (("u", "v"), True, {"elements": "v"}),
    ],
)
def test_feature_matrices(dims, swap, options):
    array = xr.DataArray(
        FEATURES.swapaxes(2, 3) if swap else FEATURES, dims=("chain", "draw", *dims)
    )
    z = ea.from_posterior(array, **options)
    np.testing.assert_array_equal(z.values, FEATURES.reshape(10, 4, 3))
    assert z.chain.values.tolist() == [0] * 5 + [1] * 5


def test_labels_are_drawn_from_probabilities():
    chances = np.array([[0.8, 0.2, 0], [0.3, 0.3, 0.4], [0, 0, 1]])
    array = xr.DataArray(np.tile(chances.T, (2, 2000, 1, 1)), dims=("chain", "draw", "u", "v"))
    labels = ea.to_labels(ea.from_posterior(xr.Dataset({"p": array}), seed=1)).to_numpy()
    together = (labels[:, :, None] == labels[:, None]).mean(axis=0)
    pairs = np.triu_indices(3, 1)
    np.testing.assert_allclose(together[pairs], (chances @ chances.T)[pairs], atol=0.03)
    assert together[0, 2] == 0
    assert np.array_equal(ea.to_labels(ea.from_posterior(array, seed=1)), labels)
    assert not np.array_equal(ea.to_labels(ea.from_posterior(array, seed=2)), labels)
    array[1, 1999, 0, 0] = 0.5
    with pytest.raises(ValueError, match="element 0 in sample 3999"):
        ea.from_posterior(array)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (TREE, {"variable": "y"}, "no variable is named 'y'; there are 'z', 'mu'"),
        (TREE, {"variable": "mu"}, "not a cluster label"),
        (TREE, {"variable": "n"}, "0 dimensions"),
        (TREE, {"group": "warmup"}, "'posterior', 'prior'"),
        (TREE, {"burn_in": 5}, "leaves nothing"),
        (POSTERIOR.assign(y=POSTERIOR.z), {}, "'z', 'y' with variable="),
        (xr.DataArray(LABELS), {}, "chain and draw"),
        (xr.DataArray(FEATURES / 2, dims=("chain", "draw", "u", "v")), {}, "counts=True"),
    ],
)
def test_bad_posteriors_name_the_cause(source, options, message):
    with pytest.raises(ValueError, match=message):
        ea.from_posterior(source, **options)


@pytest.mark.parametrize("build", [ea.from_posterior, ea.from_labels])
@pytest.mark.parametrize("by_chain", [True, False])
def test_numpyro_dicts_and_bare_arrays(build, by_chain):
    draws = {
        name: x.values if by_chain else np.concatenate(x.values) for name, x in POSTERIOR.items()
    }
    for source in (draws, {"z": draws["z"]}, draws["z"]):
        z = build(source)
        assert ea.to_labels(z).to_numpy().tolist() == partitions(LABELS)
        assert ("chain" in z.coords) == by_chain


@pytest.mark.parametrize("build", [ea.from_posterior, ea.from_labels])
def test_stacked_predict_proba(build):
    runs = [np.eye(3)[[0, 0, 1, 2]] * (1 - 1e-9), np.eye(2)[[0, 1, 1, 1]] * (1 - 1e-9)]
    assert ea.to_labels(build(runs)).to_numpy().tolist() == [[0, 0, 1, 2], [0, 1, 1, 1]]
    assert build(np.stack([runs[0]] * 5)).shape[:2] == (5, 4)


def test_three_bare_axes_of_0_and_1_are_asked_about():
    with pytest.raises(ValueError, match=r"chains=True.*chains=False"):
        ea.from_posterior(FEATURES[0])
    np.testing.assert_array_equal(ea.from_posterior(FEATURES[0], chains=False), FEATURES[0])
    assert ea.from_posterior(FEATURES[0], chains=True).shape[:2] == (20, 3)
    assert ea.from_posterior(FEATURES).shape == (10, 4, 3)


def test_what_is_needed_is_said_when_there_are_no_probabilities():
    logs = np.log(RANDOM.dirichlet([1, 1, 1], (2, 5, 4)))
    for source in (logs, {"log_r": logs, "mu": POSTERIOR.mu.values}):
        with pytest.raises(ValueError, match=r"log-probabilities: pass np\.exp"):
            ea.from_posterior(source)
    with pytest.raises(ValueError, match="softmax"):
        ea.from_posterior(logs - 3)
    with pytest.raises(ValueError, match="sums the labels out"):
        ea.from_posterior(POSTERIOR[["mu"]])
