"""The sections of a summary's page: the answers first, then the technical parts."""

from typing import Any

import pandas as pd

from eatools import plot
from eatools.estimate import BySetting, Certainty, Diagnostics, FeatureCertainty, Modes
from eatools.report import ratings, wording
from eatools.report.content import Explorer, Figure, Part, Report, Section, Table
from eatools.report.findings import Findings
from eatools.report.verdict import Verdict

_SUREST = 3


def summary_report(
    found: Findings,
    verdict: Verdict,
    groups: pd.DataFrame | None,
    view: Explorer,
    title: str | None,
) -> Report:
    """Arrange all that was found."""
    sections = []
    if found._several_modes is not None:
        sections.append(_modes(found._several_modes))
    if found.by_setting is not None:
        sections.append(_settings(found.by_setting))
    if isinstance(found.certainty, Certainty) and groups is not None:
        sections.append(_clusters(found, found.certainty, groups))
    if isinstance(found.certainty, FeatureCertainty) and groups is not None:
        sections.append(_features(found, found.certainty, groups))
    sections.append(Section("tree", "Tree and elements", [view]))
    sections.append(_details(found))
    if found.diagnostics is not None:
        sections.append(_chains(found.diagnostics))
    statements = [*verdict.statements, *wording.about_the_basis(found, verdict.word)]
    return Report(verdict.word, verdict.heading, statements, sections, found.seed, title)


def _modes(modes: Modes) -> Section:
    parts: list[Part] = [
        "A mode is a clustering that many of the samples resemble. Clusters that match between "
        "modes have the same number. The table of elements gives each one's cluster in every mode.",
        Table("modes", modes.table, wording.MODE_TERMS),
        Table("mode_labels", modes.labels.add_prefix("mode_"), on_page=False),
        Figure(
            "modes",
            "Each column is an element, coloured by its cluster.",
            lambda: plot.modes(modes),
        ),
    ]
    return Section("answers", "Several answers", parts)


def _settings(result: BySetting) -> Section:
    parts: list[Part] = [
        f"{result.headline} Each value has a clustering of its own. Stability alone cannot choose "
        "among them, because it can be high where there are no groups.",
        Table("settings", result.table, wording.SETTING_TERMS),
        Table("setting_labels", result.labels.add_prefix(f"{result.setting}="), on_page=False),
        Figure(
            "splits",
            "Each disc is a cluster, and lines carry its elements to the next row. Lines that "
            "cross between branches mark clusters that are rearranged, not just split.",
            lambda: plot.splits(result),
        ),
    ]
    return Section("by-setting", f"By {result.setting}", parts)


def _clusters(found: Findings, certainty: Certainty, rated: pd.DataFrame) -> Section:
    shown = rated[["size", "rating", "stability", "certainty", "entropy"]]
    real = rated.index[
        rated["rating"].isin([*ratings.RELIABLE, "doubtful", ratings.LOOSE, ratings.UNTESTED])
    ]
    if len(real):
        named = real.union(rated.index[rated["size"] == 1])
        shown = shown.assign(surest_members=_surest(certainty.elements, named))
    parts: list[Part] = [
        "These clusters are the estimate: the one clustering that is closest to all the samples.",
        *wording.about_block_counts(found),
        Table("clusters", shown, wording.CLUSTER_TERMS, in_folder=False),
        Table("clusters", rated, on_page=False),
        Table("labels", found.labels, on_page=False),
        Table("certainty", certainty.elements, on_page=False),
    ]
    if len(real):
        caption = (
            "Colour shows how often each element is with the rest of its cluster, and a dot how "
            "often with the next best. Where a dot reaches the top of the colour, it is a toss-up."
        )
        parts.append(Figure("certainty", caption, lambda: plot.certainty(certainty)))
    return Section("which", "Clusters", parts)


def _surest(elements: pd.DataFrame, clusters: pd.Index) -> pd.Series:
    chosen = elements[elements["cluster"].isin(clusters)]
    ranked = chosen.sort_values("certainty", ascending=False, kind="stable")
    members: dict[Any, list[str]] = {}
    for name, cluster in ranked.groupby("cluster")["cluster"].head(_SUREST).items():
        members.setdefault(cluster, []).append(str(name))
    return pd.Series({cluster: ", ".join(names) for cluster, names in members.items()})


def _features(found: Findings, certainty: FeatureCertainty, rated: pd.DataFrame) -> Section:
    shown = rated[["size", "rating", "probability", "certainty"]]
    parts: list[Part] = [
        "A feature is a group that many samples have as a block. An element can be in several "
        f"features, or in none. The estimate has {certainty.headline}",
        *wording.about_block_counts(found),
        Table("features", shown, wording.FEATURE_TERMS, on_page=not rated.empty),
        Table("labels", certainty.table.astype(int), on_page=False),
        Table("memberships", certainty.cells, on_page=False),
        Table("certainty", certainty.elements, on_page=False),
    ]
    if not rated.empty:
        caption = "The probability that each element is in each feature, as listed further down."
        parts.append(Figure("features", caption, lambda: plot.features(certainty)))
    return Section("which", "Features", parts)


def _details(found: Findings) -> Section:
    kinds = (
        "In a partition every element is in exactly one block."
        if found._samples.is_partition_of_observed
        else "In a feature allocation an element can be in any number of blocks."
    )
    parts: list[Part] = [f"{wording.about_samples(found)} {kinds}"]
    parts += wording.about_estimate(found)
    if found.labels is not None and found.labels.attrs["loss"] in wording.LOSS_TERMS:
        parts.append(wording.LOSS_TERMS[found.labels.attrs["loss"]])
    parts += [*wording.about_support(found.tree), *found.notes]
    told = wording.about_the_range(found)
    if plot.block_count_varies(found.z):
        caption = "How many blocks the samples have."
        parts.append(Figure("n_blocks", caption, lambda: plot.n_blocks(found.z)))
    if (ball := found.ball) is not None and "ball" in told:
        terms = {
            "sample": "The sample in the ball that is farthest from the estimate, and the farthest "
            "with the fewest blocks (coarsest) and with the most (finest).",
            "distance": "Its distance from the estimate.",
            "n_clusters": "Its number of blocks.",
        }
        caption = "Each dot is a sample. Those left of the dashed line are in the credible ball."
        parts += [
            told["ball"],
            Figure("ball", caption, lambda: plot.credible_ball(ball)),
            Table("bounds", ball.bounds, terms, own=["sample"], in_folder=False),
        ]
    if (core := found.core) is not None and "core" in told:
        caption = "The more elements a statement covers, the fewer samples agree with all of it."
        parts += [
            told["core"],
            Figure("core", caption, lambda: plot.confident_core(core)),
        ]
    return Section("sure", "Technical details", parts)


def _chains(result: Diagnostics) -> Section:
    terms = {
        "trace": "A number computed from each draw, which does not depend on how blocks are named.",
        "rhat": "R-hat compares the chains and their halves: 1 if they agree; above 1.05 fails.",
        "ess_bulk": "The effective sample size: how many independent samples the draws are worth. "
        "Below 100 fails.",
        "ess_tail": "The same for the highest and lowest values.",
    }
    caption = (
        "The traces, draw by draw. Chains that have settled overlap, and do not drift. A chain's "
        "distance is measured from its middle draw, where it is 0."
    )
    parts: list[Part] = [
        "A Markov chain sampler makes each sample, or draw, by changing the one before; one run "
        f"of it is a chain. {wording.CHAIN_SCOPE}",
        wording.about_chains(result),
        Figure("diagnostics", caption, lambda: plot.diagnostics(result)),
        Table("traces", result.rounded_table, terms, in_folder=False),
        Table("diagnostics", result.table, on_page=False),
    ]
    return Section("chains", "Chain check", parts)
