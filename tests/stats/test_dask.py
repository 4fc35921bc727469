from functools import partial

import numpy as np
import pytest
import xarray as xr

import eatools as ea

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

ENTROPIES = [
    ea.entropy,
    partial(ea.entropy, subset=[5, 1, 2]),
    partial(ea.entropy_sequence, order=[5, 1, 2]),
    ea.pairwise_entropy,
]
STATISTICS = [
    *ENTROPIES,
    ea.block_sizes,
    ea.n_blocks,
    ea.size_distribution,
    ea.cumulative_statistic,
    ea.cuot,
    ea.per_element_information,
    ea.pairwise_occurrence,
    partial(ea.subset_occurrence, subset=[0, 1]),
]
LABELS = np.random.default_rng(0).integers(4, size=(11, 6))


def refuse_to_compute(*arguments, **options):
    raise AssertionError("a lazy call computed something")


def assert_lazy_and_equal(function, chunked, z):
    for per_sample in (False, True):
        with dask.config.set(scheduler=refuse_to_compute):
            result = function(chunked, per_sample=per_sample)
        assert result.chunks is not None
        expected = function(z, per_sample=per_sample)
        assert result.shape == expected.shape and result.dtype == expected.dtype
        xr.testing.assert_allclose(result.compute(scheduler="synchronous"), expected, atol=1e-12)


@pytest.mark.parametrize("function", STATISTICS)
def test_chunked_labels(function):
    chunked = ea.from_labels(da.from_array(LABELS, chunks=(4, 3)))
    assert_lazy_and_equal(function, chunked, ea.from_labels(LABELS))


@pytest.mark.parametrize("function", STATISTICS)
def test_chunked_weighted_features(function):
    rng = np.random.default_rng(1)
    coords = {
        "weight": ("sample", [0, 0, 0, *rng.random(5)]),  # the first chunk has no weight at all
        "block_weight": (("sample", "block"), rng.random((8, 5))),
    }
    z = xr.DataArray(rng.random((8, 6, 5)) < 0.5, coords, ("sample", "element", "block"))
    assert_lazy_and_equal(function, z.chunk(sample=3, block=2).transpose(..., "sample"), z)


@pytest.mark.parametrize("function", ENTROPIES)
def test_chunked_occurrence_numbers(function):
    z = ea.from_membership(np.random.default_rng(2).poisson(1, (5, 6, 3)), counts=True)
    assert_lazy_and_equal(function, z.chunk(sample=2), z)


def test_projection_and_greedy_order():
    z, chunked = ea.from_labels(LABELS), ea.from_labels(da.from_array(LABELS, chunks=(4, 6)))
    assert_lazy_and_equal(ea.cuot, ea.project(chunked, [4, 0, 2]), ea.project(z, [4, 0, 2]))
    xr.testing.assert_identical(ea.entropy_order(chunked), ea.entropy_order(z))


def test_results_computed_together_stay_apart():
    chunked = ea.from_labels(da.from_array(LABELS, chunks=(4, 6)))
    subsets = [[0, 1], [2, 3], [0, 1, 2]]
    together = dask.compute(*(ea.entropy(chunked, subset) for subset in subsets))
    expected = [ea.entropy(ea.from_labels(LABELS), subset) for subset in subsets]
    np.testing.assert_allclose(together, expected)


def test_a_bad_value_is_located_in_the_whole_array():
    values = np.ones((6, 2, 2))
    values[5, 1, 0] = np.nan
    z = xr.DataArray(values, dims=("sample", "element", "block")).chunk(sample=2)
    with pytest.raises(ValueError, match="nan at sample 5, element 1"):
        ea.entropy(z).compute()


def test_worker_processes_on_input_larger_than_their_memory():
    distributed = pytest.importorskip("distributed")
    memory_limit, n_workers = 600e6, 2
    n = 4000
    values = np.random.default_rng(0).integers(5, size=(80, n), dtype=np.int16)
    values[0] = np.arange(n)  # one sample of singletons makes the dense form n blocks wide
    labels, z = da.from_array(values, chunks=(2, n)), ea.from_labels(values)
    functions = [
        ea.entropy,
        partial(ea.cuot, max_k=10),
        lambda z: ea.pairwise_occurrence(ea.project(z, range(200))),
    ]
    expected = [function(z) for function in functions]
    with (
        distributed.LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = set(client.scheduler_info()["workers"])
        compact_chunks = ea.from_labels(labels)
        block = xr.DataArray(np.arange(n, dtype=np.int16), dims="block")
        dense_chunks = xr.DataArray(labels, dims=("sample", "element")) == block
        assert min(compact_chunks.nbytes, dense_chunks.nbytes) > n_workers * memory_limit
        results = dask.compute(*(function(compact_chunks) for function in functions))
        for result, wanted in zip(results, expected, strict=True):
            np.testing.assert_allclose(result, wanted, atol=1e-12)
        np.testing.assert_allclose(ea.entropy(dense_chunks), expected[0])
        tree = ea.agglomerate(compact_chunks)
        assert set(client.scheduler_info()["workers"]) == workers, "a worker ran out of memory"
    np.testing.assert_array_equal(ea.to_linkage(tree), ea.to_linkage(ea.agglomerate(z)))
