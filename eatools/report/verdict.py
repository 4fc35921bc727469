"""Decide whether the groups can be believed, and say so in plain words."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from eatools import estimate
from eatools._checks import counted
from eatools.estimate import BySetting, Certainty, Modes
from eatools.report import ratings
from eatools.report.findings import Findings, setting_matters
from eatools.samples import SAMPLE

_NEGLIGIBLE = 0.05  # the share of the elements that a stable verdict may leave in doubt
_CLEANLY_SPLIT = 0.95  # separation


class Verdict(NamedTuple):
    """The verdict as a word and as a sentence, with the reasons."""

    word: str
    heading: str
    statements: list[str]


def rated_groups(found: Findings) -> pd.DataFrame | None:
    """Return the table of clusters or of features, with a rating for each."""
    if found.certainty is None:
        return None
    if isinstance(found.certainty, Certainty):
        groups = found.certainty.clusters
    else:
        groups = found.certainty.features
    rating = ratings.rate(groups["size"], _scores(groups), found._samples.n_elements, _runs(found))
    if isinstance(found.certainty, Certainty):
        apart = ratings.stand_apart(found.certainty, _runs(found))
        rating = rating.mask(apart & (rating == "unreliable"), ratings.LOOSE)
    return groups.assign(rating=rating)


def _scores(groups: pd.DataFrame) -> pd.Series:
    if "stability" in groups:
        return groups["stability"]
    return groups[["probability", "certainty"]].min(axis=1)


def _runs(found: Findings) -> int:
    return int(np.count_nonzero(found._samples.weights))


def judge(found: Findings, groups: pd.DataFrame | None) -> Verdict:
    """Weigh the groups' ratings, the other answers in the samples, and the chain check."""
    verdict = _from_the_tree(found) if groups is None else _from_ratings(found, groups)
    if found.by_setting is not None:
        verdict = _with_setting(verdict, found, found.by_setting)
    if found._several_modes is not None:
        verdict = _with_modes(verdict, found, found._several_modes)
    if found.diagnostics is not None and not found.diagnostics.ok:
        verdict = _with_failed_check(verdict, len(found.diagnostics.disputed))
    return verdict


def _from_the_tree(found: Findings) -> Verdict:
    untested = "Their stability is not tested, so read the tree as a description of the blocks."
    if (labels := found._tree_groups) is None:
        return Verdict("mixed", "The tree shows which elements share their blocks.", [untested])
    n, sizes = len(labels), labels[labels > 0].value_counts()
    if sizes.empty:
        reason = "No elements share most of their blocks. The tree shows which come closest."
        return Verdict("none", "No reliable groups.", [reason])
    if len(sizes) == 1 and sizes.iloc[0] >= ratings.NEARLY_ALL * n:
        return Verdict("none", "No reliable groups.", ["The elements share most of their blocks."])
    heading = f"The tree shows {counted(len(sizes), 'group')} of elements that share most blocks."
    return Verdict(
        "mixed", heading, [f"They hold {sizes.sum():,} of {counted(n, 'element')}. {untested}"]
    )


def _from_ratings(found: Findings, groups: pd.DataFrame) -> Verdict:
    noun = "cluster" if isinstance(found.certainty, Certainty) else "feature"
    n, sizes, rating = found._samples.n_elements, groups["size"], groups["rating"]
    scores, single = _scores(groups), rating == ratings.SINGLE
    loose = rating == ratings.LOOSE
    if not (ratings.beat_chance(sizes, scores, n, _runs(found)) | loose).any():
        return Verdict("none", "No reliable groups.", [_why_none(groups, n, noun)])
    count, alone = counted(int((~single).sum()), noun), int(single.sum())
    singles = [
        f"Another {_verb(alone, f'{noun} has', f'{alone:,} {noun}s have')} a single element."
    ] * bool(alone)
    if _runs(found) == 1:
        reason = "There is only one sample, so nothing here measures doubt between samples."
        return Verdict("mixed", f"{count}, of untested stability.", [reason, *singles])
    good = rating.isin(ratings.RELIABLE)
    weak, changed = ~good & ~single, "split or merge" if noun == "cluster" else "lack or change"
    statements = [
        f"{_named(noun, groups.index[chosen])} {state.format(_them(chosen))} "
        f"({_held(found, groups, chosen):,} of {counted(n, 'element')})."
        for chosen, state in (
            (good, "stable: most samples recover {}"),
            (rating == "doubtful", f"doubtful: many samples {changed} {{}}"),
            (loose, "loose: the samples tend to set {0} apart, but split {0} in changing ways"),
            (rating == "unreliable", "unreliable: few samples recover {}"),
        )
        if chosen.any()
    ]
    statements += singles
    statements += _on_the_border(found)
    in_doubt = sizes[~(scores >= ratings.STABLE)]
    if good.any() and (in_doubt < ratings.FEW).all() and in_doubt.sum() <= _NEGLIGIBLE * n:
        return Verdict("stable", f"The samples agree on {counted(good.sum(), noun)}.", statements)
    if not good.any():
        heading = f"There is a pattern, but no {noun} is stable."
    elif weak.any():
        heading = f"{good.sum():,} of {count} {_verb(good.sum(), 'is', 'are')} stable."
    else:
        heading = f"{counted(good.sum(), f'stable {noun}')}, and many elements in doubt."
    return Verdict("mixed", heading, statements)


def _held(found: Findings, groups: pd.DataFrame, chosen: pd.Series) -> int:
    if isinstance(found.labels, pd.DataFrame):
        return int(found.labels.loc[:, chosen].any(axis=1).sum())
    return int(groups.loc[chosen, "size"].sum())


def _why_none(groups: pd.DataFrame, n: int, noun: str) -> str:
    if (undivided := groups[groups["rating"] == ratings.UNDIVIDED]).size:
        size = undivided["size"].iloc[0]
        most = "all the elements" if size == n else f"{size:,} of the {n:,} elements"
        return f"The samples mostly keep {most} together, and agree on no way to divide them."
    if noun == "cluster" and len(groups) == n:
        return "No elements are together in most samples, so each is left on its own."
    return (
        "The samples disagree about which elements belong together: no group comes back clearly "
        f"enough to report as a {noun}."
    )


def _on_the_border(found: Findings) -> list[str]:
    if not isinstance(found.certainty, Certainty):
        return []
    elements = found.certainty.elements
    count = int((elements["runner_up_certainty"] > elements["certainty"] / 2).sum())
    return [
        f"{counted(count, 'element')} {_verb(count, 'is', 'are')} on a border: with another "
        "cluster at least half as often as with the one given."
    ] * bool(count)


def _with_setting(verdict: Verdict, found: Findings, result: BySetting) -> Verdict:
    if not setting_matters(result):
        same = f"{result.headline} The clusters hardly depend on {result.setting}."
        return verdict._replace(statements=[*verdict.statements, same])
    clusters, n = result.clusters, found._samples.n_elements
    runs = result.table["runs"].reindex(clusters.index, level=0)
    scores = clusters["stability"].fillna(clusters["separation"])
    repeats = runs.where(runs > 1, len(result.table))
    if (
        verdict.word == "none"
        and not ratings.beat_chance(clusters["size"], scores, n, repeats).any()
    ):
        return verdict._replace(statements=[*verdict.statements, result.headline])
    statements = [
        f"{result.headline} The one estimate, of {counted(found.labels.max(), 'cluster')}, is a "
        f"compromise that depends on the values tried; read the table by {result.setting} first."
    ]
    table = result.table
    table = table[table["separation"].notna() & (table["clusters"] > 1)]
    clean = table[table["separation"] >= _CLEANLY_SPLIT]
    if len(clean) == len(table) > 1:  # as with cuts of one tree, where no value stands out
        statements.append("At every value, finer runs split the clusters but hardly mix them.")
    elif len(clean):
        statements.append(
            f"Finer runs split, but hardly mix, the {clean['clusters'].max():,} clusters at "
            f"{result.setting} = {clean['clusters'].idxmax()}."
        )
    if verdict.word != "none":
        statements += verdict.statements
    return Verdict("mixed", f"The clusters depend on {result.setting}.", statements)


def _with_modes(verdict: Verdict, found: Findings, modes: Modes) -> Verdict:
    if verdict.word == "none" and not _some_mode_has_groups(found, modes):
        return verdict
    moved, n = len(modes.differing), len(modes.labels)
    answers = _joined(
        f"{row.weight:.0%} give {'one with ' if row.Index == 1 else 'another with '}"
        f"{counted(row.n_clusters, 'cluster')}"
        for row in modes.table.itertuples()
    )
    told = (
        f"The samples gather around {modes.n_modes} different clusterings, called modes: {answers}."
        f" The modes differ on {moved:,} of {counted(n, 'element')}."
    )
    if verdict.word == "stable" and moved <= _NEGLIGIBLE * n:
        return verdict._replace(statements=[*verdict.statements, told])
    told += (
        f" The one estimate, of {counted(found.labels.max(), 'cluster')}, cannot show that; "
        "report the modes."
    )
    statements = [told] if verdict.word == "none" else [told, *verdict.statements]
    return Verdict("mixed", f"The samples hold {modes.n_modes} different answers.", statements)


def _some_mode_has_groups(found: Findings, modes: Modes) -> bool:
    for mode, labels in modes.labels.items():
        rows = np.flatnonzero((modes.assignments.to_numpy() == mode) & (found._samples.weights > 0))
        own = estimate.certainty(found.z.isel({SAMPLE: rows}), labels).clusters
        if ratings.beat_chance(own["size"], own["stability"], len(labels), len(rows)).any():
            return True
    return False


def _with_failed_check(verdict: Verdict, disputed: int) -> Verdict:
    sign = f", and parts of its run disagree on {counted(disputed, 'element')}" * bool(disputed)
    told = (
        f"The chain check failed: the sampler may not have settled or run long enough{sign}. "
        "Another run could give another answer; sample for longer before relying on this one."
    )
    heading = verdict.heading
    if verdict.word == "stable":
        heading = f"{heading.removesuffix('.')}, but the sampler may not have settled."
    word = "none" if verdict.word == "none" else "mixed"
    return Verdict(word, heading, [*verdict.statements, told])


def _named(noun: str, names: pd.Index) -> str:
    if len(names) == 1:
        return f"{noun.capitalize()} {names[0]} is"
    if len(names) > 6:
        return f"{counted(len(names), noun)} are"
    return f"{noun.capitalize()}s {_joined(map(str, names))} are"


def _them(chosen: pd.Series) -> str:
    return _verb(chosen.sum(), "it", "them")


def _verb(count: int, one: str, several: str) -> str:
    return one if count == 1 else several


def _joined(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
