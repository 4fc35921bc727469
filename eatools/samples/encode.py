"""Turn a table of cluster labels of any type into numbered blocks."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from eatools._asking import ask
from eatools._checks import shown
from eatools._errors import InputError, Keyword
from eatools._parallel import spans, thread_map
from eatools.samples.storage import CELLS_PER_STEP, LabelStore, join_samples, label_dtype

MISSING = ("unobserved", "singleton", "absent", "drop_samples", "drop_elements")
_WIDEST_RANGE = 2**20


class Unstated(Enum):
    """The default of ``noise``, for which None is an answer."""

    UNSTATED = "unstated"

    def __repr__(self) -> str:
        return "<unstated>"


UNSTATED = Unstated.UNSTATED


@dataclass(frozen=True)
class LabelRules:
    """What the user said about special labels, and how to word a cell in an error."""

    noise: Any
    missing: str | None
    place: Callable[[int, int], str]
    vocabulary: np.ndarray | None = None  # if the values are only positions in it


def gaps_in(values: np.ndarray) -> np.ndarray:
    """Mark the missing labels: NaN, None or blank text."""
    if values.dtype.kind not in "OUS":
        return pd.isna(values)
    codes, distinct = pd.factorize(values.ravel())
    blank = [isinstance(label, str | bytes) and not label.strip() for label in distinct]
    return np.array([*blank, True])[codes].reshape(values.shape)


def missing_label(subject: str) -> InputError:
    """Ask what it means that ``subject``, a label, is missing."""
    advice = (
        ". Say what that means: {} (not sampled, so no evidence either way), {} (a block of its "
        "own), {} (in no block), {} or {}"
    )
    return ask(f"{subject} is missing", advice, *(Keyword("missing", way) for way in MISSING))


def _minus_one(subject: str) -> InputError:
    advice = (
        ". Pass {} if it marks unclustered elements (each becomes a block of its own), or {} if it "
        "is an ordinary label"
    )
    return ask(f"{subject} is -1", advice, Keyword("noise", -1), Keyword("noise", None))


def encode(
    values: np.ndarray, rules: LabelRules, first_sample: int = 0
) -> tuple[LabelStore, np.ndarray | None]:
    """Number the blocks of a (sample, element) table; give their names too if they are text."""
    if values.dtype.kind not in "biufOUS":
        raise TypeError(f"labels must be whole numbers or text, not {values.dtype} values")

    def encode_span(span: tuple[int, int]) -> tuple[LabelStore, np.ndarray | None]:
        return _encode_rows(values[span[0] : span[1]], rules, first_sample + span[0])

    parts = thread_map(encode_span, spans(len(values), CELLS_PER_STEP // values.shape[1]))
    store = join_samples([part for part, _ in parts])
    assert isinstance(store, LabelStore)
    named = [names for _, names in parts if names is not None]
    if len(named) < len(parts):
        return store, None
    padded = [np.pad(n, ((0, 0), (0, store.width - n.shape[1])), constant_values="") for n in named]
    return store, np.concatenate(padded)


def _encode_rows(
    values: np.ndarray, rules: LabelRules, first_sample: int
) -> tuple[LabelStore, np.ndarray | None]:
    from eatools.samples._kernels import ABSENT, ALONE, number_blocks

    codes, distinct = _codes(values)
    if rules.vocabulary is not None:
        distinct = rules.vocabulary[distinct.astype(int)]

    def refuse(is_bad: np.ndarray, problem: str | Callable[[str], InputError]) -> None:
        if is_bad.any() and (cells := is_bad[codes]).any():
            row, column = divmod(int(cells.argmax()), codes.shape[1])
            cell = rules.place(first_sample + row, column)
            if callable(problem):
                raise problem(f"the label at {cell}")
            raise ValueError(problem.format(cell=cell, label=shown(values[row, column])))

    is_gap = np.append(gaps_in(distinct), True)
    refuse(
        np.append(_are_fractions(distinct), False),
        "{label} at {cell} is not a cluster label: labels are whole numbers or text",
    )
    if distinct.dtype.kind == "f":
        refuse(
            np.append(np.abs(distinct) >= 2.0**53, False),
            "{label} at {cell} is too large for a float to tell from its neighbours; give such "
            "labels as integers or text",
        )
    if rules.missing is None:
        refuse(is_gap, missing_label)
    unstated = rules.noise is UNSTATED or _is_word_among_numbers(rules.noise, distinct)
    is_noise = np.append(_matches(distinct, -1 if unstated else rules.noise), False)
    if unstated:
        refuse(is_noise, _minus_one)
    if rules.missing is not None or is_noise.any():
        meaning = np.arange(len(is_gap), dtype=np.int32)
        meaning[is_noise] = ALONE
        meaning[is_gap] = ABSENT if rules.missing in ("absent", "unobserved") else ALONE
        codes = meaning[codes]
    labels = np.empty_like(codes)
    width = number_blocks(codes, np.full(len(is_gap), -1, np.int32), labels)
    store = LabelStore(labels.astype(label_dtype(width)), width)
    return store, _block_names(labels, width, codes, distinct)


def _codes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return C-ordered int32 positions in an array of candidate labels; -1 stands for NaN."""
    if values.dtype.kind in "biuf":
        values = np.ascontiguousarray(values)
        low, high = values.min().item(), values.max().item()
        if -_WIDEST_RANGE < low <= high < _WIDEST_RANGE:
            codes = values.astype(np.int32)
            if values.dtype.kind != "f" or (codes == values).all():
                codes -= int(low)
                return codes, np.arange(int(low), int(high) + 1)
    try:
        codes, distinct = pd.factorize(values.ravel())
    except TypeError as error:
        raise TypeError(f"labels must be whole numbers or text ({error})") from error
    if distinct.dtype == object and (same := _numbers_as_their_text(distinct)) is not None:
        codes = same[codes]
    return codes.astype(np.int32).reshape(values.shape), distinct


def _numbers_as_their_text(distinct: np.ndarray) -> np.ndarray | None:
    """Map the code of 1 to that of "1", as where one column was read as text; None if no need."""
    texts = {label: code for code, label in enumerate(distinct) if isinstance(label, str)}
    if len(texts) in (0, len(distinct)):
        return None
    same = np.append(np.arange(len(distinct)), -1)
    for code, label in enumerate(distinct):
        if isinstance(label, numbers.Real) and float(label).is_integer():
            whole = math.floor(label)
            same[code] = texts.get(str(label), texts.get(str(whole), texts.get(f"{whole}.0", code)))
    return same


def _are_fractions(distinct: np.ndarray) -> np.ndarray:
    if distinct.dtype.kind == "f":
        return np.isinf(distinct) | (distinct != np.floor(distinct))
    if distinct.dtype.kind == "O":
        whole = [not isinstance(x, numbers.Real) or float(x).is_integer() for x in distinct]
        return ~np.array(whole, bool)
    return np.zeros(len(distinct), bool)


def _is_word_among_numbers(noise: Any, distinct: np.ndarray) -> bool:
    """A noise label such as "singleton" says nothing about a -1 in a table of numbers."""
    numeric = distinct.dtype.kind in "iuf"
    return numeric and isinstance(noise, str) and pd.isna(pd.to_numeric(noise, errors="coerce"))


def _matches(distinct: np.ndarray, label: Any) -> np.ndarray:
    """Find a label, whether the table spells it as a number or as text."""
    if label is None or label is False:
        return np.zeros(len(distinct), bool)
    if distinct.dtype.kind in "OUS":
        return np.array([x == label or str(x).strip() == str(label) for x in distinct], bool)
    return np.asarray(distinct == pd.to_numeric(label, errors="coerce"))


def _block_names(
    labels: np.ndarray, width: int, codes: np.ndarray, distinct: np.ndarray
) -> np.ndarray | None:
    if distinct.dtype.kind not in "OU" or not any(isinstance(x, str) for x in distinct):
        return None
    code_of_block = np.full((len(labels), width + 1), -1)
    np.put_along_axis(code_of_block, labels, np.maximum(codes, -1), axis=1)
    return np.array([*map(str, distinct), ""], object)[code_of_block[:, :width]]
