"""What a set of subsampled runs is to do, and doing it on threads or on a dask client."""

import queue
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from eatools._checks import check_choice, check_count, check_number, counted, listed
from eatools._errors import InputError, Keyword
from eatools._labels import repeated_names
from eatools._memory import require_memory
from eatools._numeric import numeric_table, refuse_classes
from eatools._parallel import n_threads, progress_bar, spans, thread_map
from eatools.models import _subset_methods as methods
from eatools.samples import ELEMENT, OBSERVED, SAMPLE, LabelStore, label_dtype, sample_array

_WORK_BYTES = 600e6  # over all threads, so that memory does not grow with the number of cores
_CELLS_PER_TASK = 2_000_000


def measurements(data: Any, metric: str, standardize: bool) -> pd.DataFrame:
    """Check a table whose rows are to be clustered, and scale its columns if asked."""
    check_choice("metric", metric, methods.METRICS)
    check_choice("standardize", standardize, (True, False))
    if sparse.issparse(data) or hasattr(data, "obsm"):
        raise TypeError(
            "data must be a dense table; for single cells, pass their principal components: "
            'pd.DataFrame(adata.obsm["X_pca"], index=adata.obs_names)'
        )
    advice = ", as ea.embedding.fill_missing does"
    frame = numeric_table(data, advice=advice, copy=False)
    refuse_classes(frame)
    if frame.index.has_duplicates:
        repeated = listed(repeated_names(frame.index))
        raise ValueError(f"data has repeated row names: {repeated}; make them unique")
    values = frame.to_numpy()
    extent = np.ptp(values, axis=0)
    varies = extent > 4 * np.spacing(np.abs(values[0]))
    if not varies.any():
        what = "one row" if len(values) == 1 else "the same values in every row"
        raise ValueError(f"data has {what}, so there is nothing to cluster")
    if not 1e-100 < extent.max() < 1e100:
        raise ValueError("the range of data is outside 1e-100 to 1e100; rescale it")
    if standardize:
        values = (values - values.mean(axis=0)) / np.where(varies, values.std(axis=0), np.inf)
    if metric != "euclidean":
        flat = np.ptp(values, axis=1) == 0 if metric == "correlation" else ~values.any(axis=1)
        if flat.any():
            raise InputError(
                f"rows {listed(frame.index[flat])} have one value throughout, so their {metric} "
                "with others is undefined; drop them, or use ",
                Keyword("metric", "euclidean"),
            )
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


@dataclass(frozen=True)
class SubsetPlan:
    """The settings of the runs. A k of None leaves it to the clusterer."""

    ks: tuple[Any, ...]
    runs: int
    n_rows: int
    n_columns: int | None  # None for all of them
    method: Any
    metric: str
    min_size: int

    @classmethod
    def checked(
        cls,
        shape: tuple[int, int],
        n_clusters: Any,
        runs: int,
        share: float,
        column_share: float,
        method: Any,
        metric: str,
        min_size: int,
    ) -> "SubsetPlan":
        """Turn the arguments of :func:`sample_subsets` into a plan for a table of this shape."""
        if isinstance(method, str):
            check_choice("method", method, methods.METHODS)
        elif isinstance(method, type) or not hasattr(method, "fit_predict"):
            raise TypeError(
                f"method must be one of {listed(methods.METHODS)}, or a clusterer with "
                f"fit_predict, such as GaussianMixture(); not {method!r}"
            )
        elif n_clusters is not None:
            methods.count_parameter(method)
        n_rows = round(check_number("share", share, above=0, at_most=1) * shape[0])
        n_columns = round(check_number("column_share", column_share, above=0, at_most=1) * shape[1])
        if n_columns < (fewest := 3 if metric == "correlation" else 1):
            raise InputError(
                f"a run would have {counted(n_columns, 'column')}, and {metric} distance needs "
                f"{fewest}; add columns or raise ",
                Keyword("column_share"),
            )
        ks = (None,) if n_clusters is None and not isinstance(method, str) else _ks(n_clusters)
        min_size, most = check_count("min_size", min_size), ks[-1] or 1
        if n_rows < most:
            raise InputError(
                f"a run has {n_rows:,} of the {counted(shape[0], 'row')}, too few for "
                f"{counted(most, 'cluster')}; ask for fewer clusters, or raise ",
                Keyword("share"),
            )
        if n_rows < 2:
            raise InputError("a run would have one row, and needs two; raise ", Keyword("share"))
        if shape[0] < most * min_size:
            raise InputError(
                f"{shape[0]:,} rows are too few for {counted(most, 'cluster')} of {min_size:,} "
                "each; ask for fewer clusters, or lower ",
                Keyword("min_size"),
            )
        some_columns = n_columns if n_columns < shape[1] else None
        return cls(ks, check_count("runs", runs), n_rows, some_columns, method, metric, min_size)

    @property
    def builds_trees(self) -> bool:
        return isinstance(self.method, str) and self.method in methods.LINKAGES

    @property
    def sees_only_distances(self) -> bool:
        """Whether turning the table's axes would leave the runs as they are."""
        return isinstance(self.method, str) and self.n_columns is None

    def points(self, values: np.ndarray) -> np.ndarray:
        """Place the rows so that Euclidean distance stands for the metric."""
        return methods.as_points(values, self.metric)

    def run(
        self,
        values: np.ndarray,
        rng: np.random.Generator,
        *,
        client: Any = None,
        threads: bool = True,
        description: str | None = None,
    ) -> "Runs":
        """Cluster the subsets. The result does not depend on where that is done."""
        require_memory(
            (50 + 6 * len(self.ks)) * self.runs * len(values), "keeping the runs", "ask for fewer"
        )
        # In random order, or ties would always fall the same way and pass for stability.
        orders = rng.permuted(np.tile(np.arange(len(values)), (self.runs, 1)), axis=1)
        subsets, seeds = orders[:, : self.n_rows].copy(), rng.integers(2**63, size=self.runs)
        weights = np.ones_like(subsets)
        if self.min_size > 1:
            weights = methods.row_weights(self.points(values), subsets)
        if client is None:
            labels = _run(values, self, subsets, weights, seeds, threads, description)
        else:
            # One task a thread, since each computes the distances for itself.
            parts = spans(self.runs, -(-self.runs // _client_threads(client)))
            tasks = [(self, subsets[a:b], weights[a:b], seeds[a:b], False, None) for a, b in parts]
            labels = np.concatenate(on_client(client, _run, values, tasks, description), axis=1)
        return Runs(self, labels, subsets, weights)


@dataclass(frozen=True, eq=False)
class Runs:
    """``labels`` is (k, run, row): blocks from 0 without gaps, and -1 for rows left out."""

    plan: SubsetPlan
    labels: np.ndarray
    subsets: np.ndarray
    weights: np.ndarray

    def without_outliers(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each k, give the labels with -1 for outliers too, and each run's clusters' number."""
        runs = np.arange(self.plan.runs)[:, None]
        for labels in self.labels:
            width = int(labels.max()) + 1
            groups = labels[runs, self.subsets] + width * runs
            sizes = np.bincount(groups.ravel(), self.weights.ravel(), width * len(runs))
            large = (sizes >= self.plan.min_size).reshape(-1, width)
            yield np.where(large[runs, labels], labels, -1), large.sum(axis=1)

    def as_array(self, names: pd.Index) -> xr.DataArray:
        """Return the runs as a sample array, with the coordinate ``k``."""
        flat, width = self.labels.reshape(-1, len(names)), int(self.labels.max()) + 1
        coords: dict[str, Any] = {
            ELEMENT: (ELEMENT, names.to_numpy()),
            "k": (SAMPLE, np.repeat(self.plan.ks, self.plan.runs)),
        }
        if not (observed := flat >= 0).all():
            coords[OBSERVED] = ((SAMPLE, ELEMENT), observed)
        store = LabelStore(flat.astype(label_dtype(width), copy=False), width)
        return sample_array(store, coords).assign_attrs(independent=1)


def _client_threads(client: Any) -> int:
    """Count the threads of a dask client's workers; at least 1, since more may yet start."""
    if not hasattr(client, "scatter"):
        raise TypeError(f"client must be a dask Client, not {type(client).__name__}")
    return max(1, sum(client.nthreads().values()))


def on_client(
    client: Any, function: Any, shared: Any, tasks: list[tuple[Any, ...]], description: str | None
) -> list[Any]:
    """Return ``function(shared, *task)`` for each task. ``shared`` is sent only once."""
    (sent,) = client.scatter([shared], hash=False)
    futures = [client.submit(function, sent, *task, pure=False) for task in tasks]
    results = []
    try:
        with progress_bar(len(futures), description) as bar:
            for future in futures:
                results.append(future.result())
                bar.update()
    finally:
        client.cancel([*futures, sent])
    return results


def _ks(n_clusters: Any) -> tuple[int, ...]:
    several = isinstance(n_clusters, Iterable) and not isinstance(n_clusters, str)
    ks = {check_count("n_clusters", k) for k in (n_clusters if several else [n_clusters])}
    if not ks:
        raise ValueError("n_clusters is empty: give a number, or several such as range(2, 9)")
    return tuple(sorted(ks))


def _run(
    values: np.ndarray,
    plan: SubsetPlan,
    subsets: np.ndarray,
    weights: np.ndarray,
    seeds: np.ndarray,
    threads: bool,
    description: str | None,
) -> np.ndarray:
    n, size = len(values), plan.n_rows
    spare: queue.SimpleQueue[np.ndarray] = queue.SimpleQueue()
    if plan.builds_trees:
        at_once = int(np.clip(_WORK_BYTES // (8 * size**2), 1, n_threads() if threads else 1))
        needed = at_once * size**2 + (n**2 if plan.n_columns is None else at_once * size**2)
        require_memory(8 * needed, f"a tree of {size:,} rows", "the method 'kmeans' needs little")
        for _ in range(at_once):
            spare.put(methods.workspace(size))
    whole = _prepared(plan, values, threads) if plan.n_columns is None else None
    labels = np.full((len(plan.ks), len(seeds), n), -1, label_dtype(size))

    def clustered(start: int, stop: int, work: Any) -> np.ndarray:
        rng, rows = np.random.default_rng(seeds[start]), subsets[start:stop]
        if (table := whole) is None:
            columns = np.sort(rng.permutation(values.shape[1])[: plan.n_columns])
            table = _prepared(plan, values[np.ix_(rows[0], columns)], False)
            rows = np.arange(size)[None]
        settings = plan.method, plan.ks, plan.min_size
        if plan.builds_trees:
            return methods.by_trees(table, rows, weights[start:stop], *settings, work)
        return methods.by_fitting(table[rows[0]], weights[start], *settings, rng)[:, None]

    def fill(span: tuple[int, int]) -> None:
        work: Any = spare.get() if plan.builds_trees else None
        try:
            labels[:, np.arange(*span)[:, None], subsets[slice(*span)]] = clustered(*span, work)
        finally:
            spare.put(work)

    # Only trees over one matrix of distances come in batches; they need no random numbers.
    batched = plan.builds_trees and whole is not None
    tasks = spans(len(seeds), _CELLS_PER_TASK // size**2 if batched else 1)
    if threads:
        thread_map(fill, tasks, description)
    else:
        for task in tasks:
            fill(task)
    return labels


def _prepared(plan: SubsetPlan, values: np.ndarray, threads: bool) -> np.ndarray:
    """Return what the method reads: distances for a tree, or else points."""
    points = plan.points(values)
    if plan.builds_trees:
        return methods.linkage_distances(points, plan.method, plan.metric, threads)
    return methods.narrowed(points - points.mean(axis=0)) if plan.method == "kmeans" else points
