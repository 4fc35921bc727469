"""What the report of a consensus clustering holds."""

from dataclasses import replace
from typing import Any

from eatools._checks import counted
from eatools.report import (
    CLUSTER_TERMS,
    RELIABLE,
    Figure,
    Report,
    Section,
    Table,
    element_table,
    explore,
    rate,
)

FIGURES = ("gap", "cdf", "consensus_matrices", "certainty", "dendrogram", "heatmap")
TABLES = ("consensus", "labels_by_k", "labels", "clusters", "elements")
_TERMS = {
    "k": "The number of clusters that each run was asked for.",
    "pac": "The share of pairs that are together in 10% to 90% of their runs. Lower is clearer.",
    "entropy": "The mean uncertainty about a pair, in nats. On noise too it falls as k grows.",
    "gap": "How much steadier the runs are than the references': 0 is no more, 1 is perfectly.",
    "separation": "How many standard deviations apart the closest clusters are. The halves of "
    "one cloud are about 3 apart.",
    "p_stability": "The chance of runs this steady in data without clusters.",
    "p_separation": "The chance of pieces this far apart in one cloud.",
    "p_value": "Both together. At 0.05 or less, the data support this k.",
}


def consensus_report(result: Any, title: str | None) -> Report:
    """Arrange a :class:`Consensus`. With no clusters, there is only the evidence to show."""
    statements, sections, verdict = result.remarks, [_choice(result)], "none"
    if result.n_clusters > 1:
        clusters, (runs, n, _) = result.clusters, result.z.shape
        rating = rate(clusters["size"], clusters["stability"], n, runs)
        firm = int(rating.isin(RELIABLE).sum())
        if result.n_clusters in result.supported:
            verdict = "stable" if firm == len(rating) else "mixed"
        stable = f"{firm} of {counted(len(rating), 'cluster')} {'is' if firm == 1 else 'are'}"
        statements = [f"{stable} stable from one subset to the next.", *statements]
        sections += _clusters(result, clusters.assign(rating=rating))
    heading = result.headline.removesuffix(".").replace("<=", "≤")
    return Report(verdict, heading, statements, sections, result.seed, title or "Consensus report")


def _choice(result: Any) -> Section:
    from eatools import plot

    parts: list[Any] = [
        f"{result.settings} The references have the data's covariance, and no clusters.",
        Figure(
            "gap",
            "How much steadier the runs are than on the references, which are the grey lines. A "
            "filled dot is a supported k: steadier than chance, with clusters that stand apart.",
            lambda: plot.gap(result),
        ),
        Figure(
            "cdf",
            "With clear clusters, a pair is always or never together, and the curve is flat.",
            lambda: plot.consensus_cdf(result),
        ),
        Table("consensus", result.table[list(_TERMS)[1:]], _TERMS, in_folder=False),
        Table("consensus", result.table, on_page=False),
        Table("labels", result.labels, on_page=False),
        Table("labels_by_k", result.labels_by_k.add_prefix("k="), on_page=False),
        Figure(
            "consensus_matrices",
            "How often each pair of rows is together. Blocks can appear in noise too.",
            lambda: plot.consensus_matrices(result),
        ),
    ]
    return Section("how-many", "How many clusters", parts)


def _clusters(result: Any, rated: Any) -> list[Section]:
    from eatools import plot

    sure = result.certainty
    parts: list[Any] = [
        "From here on, an element is a row of the data, a sample is one run on a subset of the "
        "rows, and a block is a group that the run found.",
        Table("clusters", rated[["size", "rating", "stability", "certainty"]], CLUSTER_TERMS),
        Figure(
            "certainty",
            "Colour shows how often each row is with the rest of its cluster, and a dot how often "
            "with the next best.",
            lambda: plot.certainty(sure),
        ),
    ]
    view = explore(result.z, result.tree, labels=result.labels)
    known = sure.elements.reindex(result.labels.index).assign(cluster=result.labels)
    elements = element_table(result.z, result.tree, dict(known.items()))
    return [
        Section("which", "Clusters", parts),
        Section("tree", "Tree and elements", [replace(view, elements=elements)]),
    ]
