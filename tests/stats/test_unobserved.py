"""Statistics of samples that observe only some elements, against their definitions."""

import numpy as np
import pytest
import xarray as xr
from scipy.special import entr

import eatools as ea
from eatools.samples import compact

ROWS = [[1, 1, 2, 0], [1, 1, 0, 2], [1, 2, 2, 2], [0, 1, 2, 2]]
STATISTICS = [
    ea.entropy,
    ea.entropy_sequence,
    ea.n_blocks,
    ea.pairwise_entropy,
    ea.pairwise_occurrence,
    ea.per_element_information,
    lambda z, **options: ea.subset_occurrence(z, z.element[:2], **options),
    lambda z, **options: ea.entropy(z, z.element[1:4], **options),
]
OF_SIZES = [ea.block_sizes, ea.size_distribution, ea.cumulative_statistic, ea.cuot]


def masked(z, observed):
    return z.assign_coords(observed=(("sample", "element"), np.asarray(observed)))


def worked():
    return masked(ea.from_labels(ROWS, elements=[*"abcd"]), np.array(ROWS) > 0)


def random_array(kind, seed, n=9, samples=12):
    rng = np.random.default_rng(seed)
    if kind == "partitions":
        z = ea.from_labels(rng.integers(3, size=(samples, n)))
    else:
        numbers = rng.integers(3, size=(samples, n, 4))
        z = ea.from_membership(numbers, counts=kind == "counts")
        z = z.assign_coords(block_weight=(("sample", "block"), rng.random((samples, 4))))
    observed = rng.random((samples, n)) < rng.uniform(0.2, 0.9)
    observed[1], observed[2], observed[:, -1] = False, np.arange(n) == 3, False
    return masked(z.assign_coords(weight=("sample", rng.random(samples))), observed)


def defined_entropy(z, subset):
    base, above, below = float(z.coords.get("recurrence_base", 1)), 0.0, 0.0
    block_weights = z.coords.get("block_weight", xr.ones_like(z.isel(element=0))).values
    for t, (cells, observed) in enumerate(zip(z.values, z.observed.values, strict=True)):
        if seen := [e for e in subset if observed[e]]:
            weight = z.weight.values[t] * (len(seen) - 1 if len(subset) > 1 else 1)
            above += weight * (block_weights[t] * entr(cells[seen].mean(axis=0) / base)).sum()
            below += weight
    return above / below if below else np.nan


def test_worked_values():
    z = worked()
    pairs = ea.pairwise_occurrence(z).values[np.triu_indices(4, 1)]
    assert pairs == pytest.approx([2 / 3, 0, 0, 1 / 3, 1 / 3, 1])
    assert ea.entropy(z) == pytest.approx(0.611788, abs=1e-6)
    assert ea.describe(z).loc["entropy", "mean"] == pytest.approx(0.611788, abs=1e-6)
    assert ea.describe(z, per_sample=True)["observed"].tolist() == [3, 3, 4, 3]
    samples = compact(z)
    assert samples.is_partition_of_observed and not samples.is_partition


@pytest.mark.parametrize("kind", ["partitions", "features", "counts"])
@pytest.mark.parametrize("seed", range(3))
def test_entropies_follow_the_definition(kind, seed):
    z, n = random_array(kind, seed), 9
    steps = [defined_entropy(z, range(step + 1)) for step in range(n)]
    np.testing.assert_allclose(ea.entropy_sequence(z), steps, atol=1e-12)
    np.testing.assert_allclose(ea.entropy(z, [0, 3, 5]), defined_entropy(z, [0, 3, 5]))
    pairs = [[defined_entropy(z, [a, b]) * (a != b) for a in range(n)] for b in range(n)]
    np.testing.assert_allclose(ea.pairwise_entropy(z), pairs, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_occurrence_and_information_follow_the_definition(seed):
    z = random_array("partitions", seed)
    seen, weights = z.observed.values.astype(float), z.weight.values
    cells = z.values * seen[:, :, None]
    sizes = np.einsum("tab,tcb->ta", cells, cells)
    with np.errstate(all="ignore"):
        pairs = np.einsum("t,tab,tcb->ac", weights, cells, cells) / (seen.T * weights @ seen)
        each = np.where(seen, np.log(seen.sum(axis=1, keepdims=True) / sizes), 0)
        information = weights @ each / (weights @ seen)
    np.testing.assert_allclose(ea.pairwise_occurrence(z), pairs)
    np.testing.assert_allclose(ea.subset_occurrence(z, [0, 4]), pairs[0, 4])
    np.testing.assert_allclose(ea.per_element_information(z), information)


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("per_sample", [False, True])
def test_every_way_of_saying_unobserved_agrees(statistic, per_sample):
    z = random_array("partitions", 5)
    expected = statistic(z, per_sample=per_sample)
    as_nan = z.where(z.observed).drop_vars("observed")
    for other in (as_nan, z.transpose("block", "element", "sample")):
        xr.testing.assert_allclose(statistic(other, per_sample=per_sample), expected)
    for other in (z.chunk(sample=1), as_nan.chunk(sample=5, element=4)):
        lazy = statistic(other, per_sample=per_sample)
        assert lazy.chunks is not None
        xr.testing.assert_allclose(lazy.drop_sel(sample=1) if per_sample else lazy, expected)


@pytest.mark.parametrize("statistic", [*STATISTICS, *OF_SIZES])
def test_samples_that_observe_nothing_are_ignored(statistic):
    rng = np.random.default_rng(0)
    z = ea.from_labels(rng.integers(3, size=(8, 6)), weights=rng.random(8))
    z = z.assign_coords(chain=("sample", np.arange(8) % 2))
    kept = z.sel(sample=z.chain == 0)
    for other in (z.where(z.chain == 0), kept.reindex(sample=z.sample)):
        xr.testing.assert_equal(statistic(other), statistic(kept))
        xr.testing.assert_equal(statistic(other, per_sample=True), statistic(kept, per_sample=True))
        xr.testing.assert_allclose(statistic(other.chunk(sample=1)), statistic(kept))
        assert compact(other).is_partition


@pytest.mark.parametrize("statistic", [*OF_SIZES, ea.entropy_order])
def test_mean_sizes_are_refused(statistic):
    for z in (worked(), worked().chunk(sample=2)):
        with pytest.raises(ValueError, match=r"element '[ad]' is unobserved in sample"):
            statistic(z).compute()


def test_nothing_observed_and_stray_nan_are_errors():
    z = ea.from_labels(ROWS)
    with pytest.raises(ValueError, match="no sample observes any element"):
        ea.entropy(z.where(z.sample < 0))
    with pytest.raises(ValueError, match="nan at sample 0, element 0, block 1"):
        ea.entropy(z.where((z.element != 0) | (z.block != 1)))
    with pytest.raises(ValueError, match="observed must be True or False, not 2"):
        ea.entropy(masked(z, ROWS))


def test_selection_keeps_what_is_observed():
    z = worked()
    assert ea.entropy(z.isel(sample=0)) == ea.entropy(z, per_sample=True)[0]
    assert np.isnan(ea.subset_occurrence(z.isel(sample=0), ["c", "d"]))
    assert ea.pairwise_occurrence(z.sel(element=["b", "a"]))[0, 1] == pytest.approx(2 / 3)
    own = ea.from_labels(ROWS).assign_coords(observed=("element", [True, False, True, True]))
    assert compact(own).is_partition


def test_arrays_with_different_elements_combine():
    parts = []
    for t, row in enumerate(ROWS):
        seen = {name: label for name, label in zip("abcd", row, strict=True) if label}
        kinds = ("element", [name.upper() for name in seen])
        parts.append(ea.from_labels([seen]).assign_coords(sample=[t], kind=kinds))
    expected = ea.pairwise_occurrence(worked()).values
    z = ea.concat(parts, missing="unobserved")
    assert z.kind.values.tolist() == [*"ABCD"]
    bare = [part.drop_vars("kind") for part in parts]
    first = worked().isel(sample=[0, 1])
    for joined in (
        z,
        xr.concat(bare, "sample", join="outer"),
        ea.concat(xr.align(*bare, join="outer")),
        ea.concat([first, *bare[2:]]),
        xr.concat([first, worked().isel(sample=[2]), worked()[3:, 1:]], "sample", join="outer"),
    ):
        np.testing.assert_allclose(ea.pairwise_occurrence(joined), expected)
    assert compact(ea.concat(parts, missing="absent")).observed is None
    with pytest.raises(ValueError, match=r'different elements.*missing="unobserved"'):
        ea.concat(parts)
