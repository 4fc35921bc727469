"""The sweep's inputs, each made when first named: text names, uneven clusters, weights, overlap."""

from functools import cached_property
from pathlib import Path

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

import eatools as ea

CHAINS = 4


class Inputs:
    """Inputs with ``size`` samples, clusters or (for any other unit) things to analyse.

    Files go in the working folder.
    """

    def __init__(self, size, unit, seed):
        self.n = {"samples": 200, "clusters": 1000}.get(unit, size)
        self._samples = size if unit == "samples" else 400
        self._clusters = size if unit == "clusters" else 8
        self._seed = seed

    def _rng(self, purpose):
        """A generator of its own for each input, so that none depends on which calls are run."""
        return np.random.default_rng([self._seed, self.n, *purpose.encode()])

    def _file(self, name, write):
        path = f"{self.n}-{self._samples}-{self._clusters}-{name}"
        write(path)
        return path

    # Elements and tables

    @cached_property
    def names(self):
        numbers = self._rng("names").permutation(self.n)
        return pd.Index([f"Gène {number:x}-{number % 7}" for number in numbers])

    @cached_property
    def order(self):
        return self._rng("order").permutation(self.names).tolist()

    @cached_property
    def subset(self):
        return self.order[: self.n // 3]

    @cached_property
    def _codes(self):
        """Cluster k holds about 1/k as many elements as the first."""
        shares = np.cumsum(1 / np.arange(1, self._clusters + 1))
        codes = np.searchsorted(shares / shares[-1], np.arange(self.n) / self.n)
        return self._rng("codes").permutation(codes)

    @cached_property
    def labels(self):
        return pd.Series([f"type {code}" for code in self._codes], self.names, name="class")

    def _table(self, columns, spread):
        rng = self._rng("table")
        values = spread * rng.normal(size=(self._clusters, columns))[self._codes]
        values += rng.standard_t(8, values.shape)
        return pd.DataFrame(values, self.names).add_prefix("x")

    data = cached_property(lambda self: self._table(6, 2.0))
    wide = cached_property(lambda self: self._table(100, 0.6))
    layout = cached_property(lambda self: self.data.iloc[:, :2].set_axis(["x", "y"], axis=1))
    gappy = cached_property(lambda self: self.wide.mask(self.wide.abs() < 0.05))
    tissues = np.repeat(["liver", "lung", "skin"], [30, 20, 10])

    @cached_property
    def expression(self):
        values = self._rng("expression").normal(size=(len(self.tissues), self.n))
        values[:, :20] += pd.factorize(self.tissues)[0][:, None]
        return pd.DataFrame(values, columns=self.names)

    # Sample arrays and what they are built from

    @cached_property
    def draws(self):
        """Each element strays at a rate of its own; the largest cluster sometimes splits."""
        rng, shape = self._rng("draws"), (self._samples, self.n)
        strays = rng.random(shape) < rng.beta(0.4, 4, self.n)
        labels = np.where(strays, self._codes + rng.geometric(0.6, shape).clip(1, 5), self._codes)
        half = (rng.random((self._samples, 1)) < 0.3) & (rng.random(self.n) < 0.4)
        count = self._clusters + 6
        labels[half & (labels == 0)] = count - 1
        renamed = (labels + rng.integers(count, size=(self._samples, 1))) % count
        return pd.DataFrame(renamed, columns=self.names)

    @cached_property
    def text_draws(self):
        words = np.array([f"type {label}" for label in range(self._clusters + 6)], object)
        return pd.DataFrame(words[self.draws.to_numpy()], columns=self.names, dtype=object)

    @cached_property
    def posterior(self):
        values = self.draws.to_numpy().reshape(CHAINS, -1, self.n)
        return xr.Dataset({"z": (("chain", "draw", "gene"), values)}, {"gene": self.names})

    z = cached_property(lambda self: ea.from_posterior(self.posterior))

    @cached_property
    def weighted(self):
        return ea.from_labels(
            self.draws, weights=self._rng("weights").exponential(size=self._samples)
        )

    @cached_property
    def subsampled_draws(self):
        return self.draws.mask(self._rng("subsets").random(self.draws.shape) < 0.2)

    @cached_property
    def subsampled(self):
        return ea.from_labels(self.subsampled_draws, missing="unobserved")

    @cached_property
    def swept(self):
        """Runs at four values of k, of which the lower merge the smaller clusters."""
        k = np.resize([2, 4, 6, 8], self._samples)
        labels = np.minimum(ea.to_labels(self.z, renumber=True).to_numpy(), k[:, None])
        return ea.from_labels(labels).assign_coords(k=("sample", k))

    @cached_property
    def adata(self):
        return anndata.AnnData(obs=self.text_draws[:20].T.add_prefix("leiden_").astype("category"))

    @cached_property
    def membership(self):
        """An element x block table of 200 overlapping blocks."""
        rng = self._rng("membership")
        chance = rng.beta(0.2, 1.5, (self._clusters, 200))[self._codes]
        return pd.DataFrame(rng.random(chance.shape) < chance, self.names).add_prefix("set ")

    @cached_property
    def block_lists(self):
        blocks = [self.names[column].tolist() for column in self.membership.to_numpy().T]
        return [blocks[start : start + 10] for start in range(0, len(blocks), 10)]

    @cached_property
    def long_table(self):
        element, block = self.membership.to_numpy().nonzero()
        return pd.DataFrame({"element": self.names[element], "block": block, "sample": block // 10})

    features = cached_property(lambda self: ea.from_blocks(self.block_lists, elements=self.names))

    @cached_property
    def linkage(self):
        """Random merges, since clustering this many leaves would take most of the sweep's time."""
        rng, clades, rows = self._rng("linkage"), [(i, 1) for i in range(self.n)], []
        for step, picks in enumerate(rng.random((self.n - 1, 2)) ** 0.2):
            (a, left), (b, right) = (clades.pop(int(pick * len(clades))) for pick in picks)
            clades.append((self.n + step, left + right))
            rows.append((a, b, (step + 1) / self.n, left + right))
        return np.array(rows, float)

    @cached_property
    def ladder(self):
        """The deepest tree: each merge adds one leaf."""
        steps = np.arange(1, self.n)
        clades = np.where(steps == 1, 0, self.n + steps - 2)
        return ea.from_linkage(np.column_stack([steps, clades, steps, steps + 1]), self.names)

    # Networks

    @cached_property
    def _simulation(self):
        return ea.networks.simulate(self.n, 21, n_series=5, seed=self._seed)

    @cached_property
    def _gene_names(self):
        return {gene: f"gene {i}" for i, gene in enumerate(self._simulation.series[0])}

    @cached_property
    def series(self):
        return [table.rename(columns=self._gene_names) for table in self._simulation.series]

    @cached_property
    def truth(self):
        return nx.relabel_nodes(self._simulation.network, self._gene_names)

    # Results that other calls take

    tree = cached_property(lambda self: ea.agglomerate(self.z))
    linked = cached_property(lambda self: ea.from_linkage(self.linkage, self.names))
    certainty = cached_property(lambda self: ea.certainty(self.z, self.labels))
    ball = cached_property(lambda self: ea.credible_ball(self.z, self.labels))
    core = cached_property(lambda self: ea.confident_core(self.z))
    checks = cached_property(lambda self: ea.diagnose(self.z, self.labels))
    modes = cached_property(lambda self: ea.modes(self.z, 2))
    by_setting = cached_property(lambda self: ea.by_setting(self.swept))
    consensus = cached_property(lambda self: ea.consensus(self.wide, 4, runs=20, references=5))
    summary = cached_property(lambda self: ea.summarize(self.z))
    experiment = cached_property(lambda self: ea.experiments.iris())
    separation = cached_property(lambda self: ea.embedding.separation(self.layout, self.labels))
    stolp = cached_property(lambda self: ea.fris.StolpClassifier().fit(self.data, self.labels))
    censor = cached_property(lambda self: ea.fris.Censor().fit(self.data, self.labels))
    selector = cached_property(lambda self: ea.fris.GradSelector(5).fit(self.wide, self.labels))
    fitted = cached_property(lambda self: ea.networks.fit(self.series))
    probabilities = cached_property(lambda self: self.fitted.probabilities)

    @cached_property
    def grid(self):
        return ea.embedding.compare(self.expression, self.tissues, [0.1, 1], permutations=3)

    # Files

    @cached_property
    def labels_file(self):
        return self._file("labels.csv", lambda path: self.draws.to_csv(path, index=False))

    @cached_property
    def text_labels_file(self):
        return self._file("words.csv", lambda path: self.text_draws.to_csv(path, index=False))

    @cached_property
    def blocks_file(self):
        text = "\n".join("\t".join(block) for sample in self.block_lists for block in sample)
        return self._file("blocks.tsv", lambda path: Path(path).write_text(text, encoding="utf-8"))

    @cached_property
    def membership_file(self):
        return self._file("membership.csv", self.membership.astype(int).to_csv)

    @cached_property
    def igo_file(self):
        members = self.membership.T.astype(int).reset_index(drop=True)
        front = pd.DataFrame({"ioname": "X", "orgname": "Union", "year": 1800 + members.index})
        table = pd.concat([front, members, front["year"].rename("sdate")], axis=1)
        return self._file("igo.csv", lambda path: table.to_csv(path, index=False))

    @cached_property
    def data_file(self):
        return self._file("data.csv", self.data.join(self.labels).to_csv)

    wide_file = cached_property(lambda self: self._file("wide.csv", self.wide.to_csv))
    workbook_file = cached_property(lambda self: self._file("data.xlsx", self.data.to_excel))

    @cached_property
    def galactose_file(self):
        return self._file("galactose.csv", (self._table(20, 2.0) / 10).to_csv)

    @cached_property
    def netcdf_file(self):
        return self._file("z.nc", lambda path: ea.save(self.z, path))

    @cached_property
    def mixture(self):
        return ea.sample_mixture(self.data, 100, burn_in=50, seed=1, progress=False)

    @cached_property
    def mixture_file(self):
        return self._file("mixture.nc", lambda path: ea.save(self.mixture, path))

    @cached_property
    def graphml_file(self):
        return self._file("tree.graphml", lambda path: ea.write_tree(self.linked, path))

    @cached_property
    def series_file(self):
        first, *others = (table.rename_axis("Time") for table in self.series)
        text = "\n".join([first.to_csv(), *(table.to_csv(header=False) for table in others)])
        return self._file("series.csv", lambda path: Path(path).write_text(text, encoding="utf-8"))

    @cached_property
    def edges_file(self):
        return self._file("edges.csv", lambda path: ea.networks.write_network(self.truth, path))
