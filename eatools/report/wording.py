"""The sentences and definitions that the printed summary and the page share."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from eatools._checks import counted, listed
from eatools.estimate import Diagnostics
from eatools.report.findings import Findings, setting_matters
from eatools.stats import n_blocks
from eatools.tree import is_share, method_of

CLUSTER_TERMS = {
    "size": "The number of elements.",
    "rating": "Stability in words: highly stable from 0.85, stable from 0.75, doubtful from 0.6. "
    "Below that, or if no cluster does better than chance, it is unreliable; or loose, if the "
    "samples still tend to set it apart. One cluster of nearly everything is undivided.",
    "stability": "Its mean overlap with a sample's closest block, from 0 to 1 (Jaccard).",
    "certainty": "The chance that a sample keeps two members together (or a lone one alone).",
    "entropy": "How much samples split it, in nats: 0 if never, 0.69 if always in half.",
    "surest_members": "The members of highest certainty.",
}
FEATURE_TERMS = {
    "size": "The number of elements.",
    "rating": "The lower of the next two in words: highly stable from 0.85, stable from 0.75, "
    "doubtful from 0.6. Below that, or if no feature does better than chance, it is unreliable.",
    "probability": "The share of the samples that have a block resembling the feature.",
    "certainty": "The mean probability that a member belongs to it.",
}
SETTING_TERMS = {
    "runs": "The number of samples with this value.",
    "clusters": "The number of clusters that they give.",
    "smallest": "The size of the smallest.",
    "stability": "How well those runs recover these clusters, from 0 to 1. It needs two runs.",
    "separation": "1 if finer runs only split these clusters, and lower if they mix them.",
    "ari": "Agreement with the row above: 1 if the same, 0 if by chance (adjusted Rand index).",
}
MODE_TERMS = {
    "weight": "The share of the samples that are nearest to this mode.",
    "n_clusters": "Its number of clusters.",
    "spread": "How far those samples lie from it on average; 0 if they equal it.",
    "n_moved": "The number of elements that it places differently from the first mode.",
}
CHAIN_SCOPE = (
    "The chain check judges only whether the sampler has settled. It does not judge whether there "
    "are groups, or whether the model suits the data."
)
LOSS_TERMS = {
    "vi": "The loss vi is the variation of information: what is lost and gained in going from one "
    "clustering to another, in nats.",
    "binder": "Binder's loss is the share of pairs that one clustering joins and another splits.",
    "faro": "The loss faro counts the memberships, or cells, that differ once features are matched "
    "to blocks.",
}
_HEIGHTS = {
    "normalized": "The tree joins first the groups whose union adds least entropy, which measures "
    "how the samples split a group (method: normalized). A height is that rise as a share of the "
    "most it could be: 0 means always together, and 1 never.",
    "average": "The tree joins first the groups whose members share the most blocks on average "
    "(method: average). A height is the share that they do not: 0 means always together, and 1 "
    "never.",
    "paper": "The tree joins first the groups whose union has least entropy, which measures how "
    "the samples split a group (method: paper). A height is that entropy in nats: 0 means always "
    "together. By this rule a large tight group can take in elements that never share its block.",
}


def about_heights(tree: nx.DiGraph) -> str:
    """Name a tree's method, and say what its heights mean."""
    return _HEIGHTS.get(method_of(tree), "The lower a group joins, the more alike its members are.")


def about_the_tree(tree: nx.DiGraph) -> str:
    """Do the same in brief."""
    method = method_of(tree)
    scale = "run from 0 (always together) to 1 (never)"
    return f"The {method} tree's heights {scale if is_share(method) else 'are entropies in nats'}."


def about_samples(found: Findings) -> str:
    """Say what was summarized."""
    samples = found._samples
    kind = "partition" if samples.is_partition_of_observed else "feature allocation"
    text = f"{counted(samples.n_samples, kind)} of {counted(samples.n_elements, 'element')}."
    if samples.observed is not None:
        text += (
            f" A sample observes {samples.observed.mean():.0%} of the elements on average, and "
            "counts only for those."
        )
    return text


def about_the_basis(found: Findings, verdict: str) -> list[str]:
    """Say what a verdict rests on and leaves out, and introduce the words for that."""
    samples = found._samples
    overlap = "" if samples.is_partition_of_observed else ", which may overlap"
    told = [
        f"This rests on {counted(samples.n_samples, 'sample')}. A sample is one way of sorting the "
        f"{counted(samples.n_elements, 'element')} into groups, called blocks{overlap}."
    ]
    if unseen := found.left_out:
        count = counted(len(unseen), "element")
        told.append(f"Left out, as never observed: {count} ({listed(unseen)}).")
    if verdict != "none" and samples.n_samples > 1:
        told.append("Stable means only that the samples agree; all can share a method's mistake.")
        if samples.observed is not None and found.z.attrs.get("independent"):
            told.append(
                "Runs on subsets can also agree on how to cut data that have no clusters; "
                "consensus tests whether there are any."
            )
    return told


def about_the_range(found: Findings) -> dict[str, str]:
    """Give the credible ball and the confident core, each in a sentence that also defines it."""
    told: dict[str, str] = {}
    if found._samples.n_samples == 1:
        return told
    if (ball := found.ball) is not None:
        fewest, most = ball.bounds.loc[["coarsest", "finest"], "n_clusters"]
        told["ball"] = (
            f"Credible ball: {100 * ball.level:g}% of the samples lie within "
            f"{_distance(ball.radius, ball.distances.attrs)} of the estimate, and have "
            f"{f'{fewest:,} to ' * (fewest < most)}{counted(most, 'block')}."
        )
    if (core := found.core) is not None and len(core.labels) > 1:
        told["core"] = (
            f"Confident core: {core.probability:.0%} of the samples group {len(core.labels):,} of "
            f"the {len(core.curve):,} elements in exactly the same way."
        )
    return told


def _distance(value: float, attrs: Mapping[Any, Any]) -> str:
    return f"{value:.3f} {attrs.get('units', '')}".strip()


def about_estimate(found: Findings) -> list[str]:
    """Give the estimate's size and expected loss."""
    if found.certainty is None:
        return []
    used, cost = found.labels.attrs, ""
    if used["a"] != 1:
        cost = f", a = {used['a']:g}"
    return [
        f"The estimate has {counted(*_size(found))} and a mean certainty of "
        f"{found.certainty.elements['certainty'].mean():.2f}. Its expected loss, or mean distance "
        f"from the samples, is {_distance(used['expected_loss'], used)} ({used['loss']}{cost})."
    ]


def _size(found: Findings) -> tuple[int, str]:
    if isinstance(found.labels, pd.DataFrame):
        return found.labels.shape[1], "feature"
    return found.labels.max(), "cluster"


def about_block_counts(found: Findings) -> list[str]:
    """Explain why the estimate has not as many groups as most samples have blocks."""
    if found.labels is None or setting_matters(found.by_setting):
        return []
    counts = n_blocks(found.z, per_sample=True).to_numpy().round().astype(int)
    usual = int(np.bincount(counts, found._samples.weights).argmax())
    count, noun = _size(found)
    if count == usual:
        return []
    if count < usual:
        reason = "blocks that change from sample to sample are not reported"
    else:
        reason = "elements that the samples divide in different ways are kept apart"
    return [
        f"A sample most often has {counted(usual, 'block')}, but the estimate has "
        f"{counted(count, noun)}: {reason}."
    ]


def about_support(tree: nx.DiGraph) -> list[str]:
    """Count the well supported clades, without the arbitrary ones among inseparable elements."""
    if "replicates" not in tree.graph:
        return []
    nodes = tree.nodes
    support = [
        nodes[child]["support"]
        for parent, child in tree.edges
        if "support" in nodes[child] and nodes[parent]["height"] > 0
    ]
    return [
        f"{sum(x >= 0.95 for x in support):,} of {counted(len(support), 'clade')} are in 95% or "
        f"more of {counted(tree.graph['replicates'], 'resampled tree')}. A clade is a branch of "
        "the tree."
    ] * bool(support)


def about_chains(result: Diagnostics) -> str:
    """Give the outcome of the chain check."""
    if not result.ok:
        return result.headline
    return (
        f"{result.layout} The chain check passed: R-hat is at most "
        f"{result.table['rhat'].max():.3f} (1 is ideal), and the draws are worth at least "
        f"{result.table['ess_bulk'].min():,.0f} independent ones."
    )
