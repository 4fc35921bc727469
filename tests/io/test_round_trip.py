"""Tables as pandas, NumPy, R and Excel write them are read rightly, or asked about."""

import csv
import io
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

import eatools as ea

WORDS = ["alder", "birch", "cedar", "dace", "eel", "fir", "gar", "hake"]
WORDS += ["ide", "jay", "kelp", "lark", "moth", "newt", "owl", "pike"]
SHAPES = [(2, 3), (3, 3), (3, 5), (4, 4), (6, 3), (8, 6), (5, 16), (40, 4), (30, 12)]
NAMES = {
    "words": lambda n, random: list(random.permutation(WORDS)[:n]),
    "series": lambda n, random: [f"e{i}" for i in range(n)],
    "letters": lambda n, random: list("abcdefghijklmnop"[:n]),
    "from 0": lambda n, random: list(range(n)),
    "from 1": lambda n, random: list(range(1, n + 1)),
    "ids": lambda n, random: (100 + random.choice(9000, n, replace=False)).tolist(),
}


def _planted(shape, random):
    """Noisy copies of one partition, whose labels switch from draw to draw."""
    k = random.integers(2, 6)
    noise = random.integers(0, k, shape)
    labels = np.where(random.random(shape) < 0.2, noise, random.integers(0, k, shape[1]))
    return np.array([random.permutation(k)[row] for row in labels])


CONTENTS = {
    "labels from 0": lambda shape, random: random.integers(0, random.integers(2, 7), shape),
    "labels from 1": lambda shape, random: _planted(shape, random) + 1,
    "labels in text": lambda shape, random: np.char.add("c", _planted(shape, random).astype(str)),
    "membership": lambda shape, random: random.integers(0, 2, shape),
    "decimals": lambda shape, random: random.normal(5, 2, shape).round(3),
    "counts": lambda shape, random: random.poisson(random.choice([3, 50]), shape),
}


def _pandas(**how):
    return lambda frame: frame.to_csv(**how)


def _savetxt(**how):
    def write(frame):
        text, form = io.StringIO(), how.get("fmt", "%.18e")
        np.savetxt(text, frame, **how | {"fmt": "%s" if frame.dtypes.iloc[0] == "O" else form})
        return text.getvalue()

    return write


def _r(sep, row_names=True, corner=True, header=True):
    """Write as R does: names and text are quoted, and unnamed rows count from 1."""

    def write(frame):
        names = frame.index + 1 if isinstance(frame.index, pd.RangeIndex) else frame.index
        rows = [[""] * (row_names and corner) + list(map(str, frame.columns))] * header
        for name, row in zip(names, frame.to_numpy().tolist(), strict=True):
            row = [int(x) if isinstance(x, float) and x.is_integer() else x for x in row]
            rows.append([str(name)] * row_names + row)
        text = io.StringIO()
        csv.writer(text, delimiter=sep, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
        return text.getvalue().replace(".", "," if sep == ";" else ".")

    return write


def _excel(**how):
    def write(frame):
        frame.to_excel(content := io.BytesIO(), **how)
        return content.getvalue()

    return write


# name: (writer, whether it writes the header, whether it writes the row names)
WRITERS = {
    "to_csv": (_pandas(), True, True),
    "to_csv, no index": (_pandas(index=False), True, False),
    "to_csv, no header": (_pandas(header=False), False, True),
    "to_csv, neither": (_pandas(header=False, index=False, sep="\t"), False, False),
    "savetxt": (_savetxt(), False, False),
    "savetxt, %g": (_savetxt(fmt="%g", delimiter=","), False, False),
    "write.csv": (_r(","), True, True),
    "write.csv, no row names": (_r(",", row_names=False), True, False),
    "write.csv2": (_r(";"), True, True),
    "write.table": (_r(" ", corner=False), True, True),
    "write.table, no header": (_r(" ", header=False), False, True),
    "to_excel": (_excel(), True, True),
    "to_excel, no index": (_excel(index=False), True, False),
}
DEFAULTS = ("to_csv", "write.csv", "to_excel")


def _is_right(frame, content, kind, has_header, named_rows, **options):
    file = io.BytesIO(content) if isinstance(content, bytes) else io.StringIO(content)
    wanted = frame.to_numpy()
    if kind.startswith("labels"):
        found = ea.to_labels(ea.read_labels(file, **options), renumber=True)
        wanted = np.array([pd.factorize(row)[0] for row in wanted])
    elif kind == "membership":
        found = ea.read_membership(file, **options).isel(sample=0).to_pandas()
    else:
        found = ea.read_table(file, **options)
    return (
        np.array_equal(found, wanted)
        and (not has_header or list(found.columns) == list(map(str, frame.columns)))
        and (not named_rows or list(found.index) == list(map(str, frame.index)))
    )


def round_trips(seed, share=1.0):
    """Yield (outcome, kind, writer, content) for a random share of all combinations."""
    random = np.random.default_rng(seed)
    for kind, shape, names, writer in product(CONTENTS, SHAPES, NAMES, WRITERS):
        if random.random() >= share:
            continue
        write, has_header, has_index = WRITERS[writer]
        frame = pd.DataFrame(CONTENTS[kind](shape, random), columns=NAMES[names](shape[1], random))
        named_rows = has_index and not kind.startswith("labels") and random.random() < 0.5
        if named_rows:
            ids = NAMES["ids"](len(frame), random)
            frame.index = ids if names == "ids" else [f"g{number}" for number in ids]
        case = (frame, content := write(frame), kind, has_header, named_rows)
        try:
            outcome = "right" if _is_right(*case) else "misread"
        except ValueError as error:
            answers = {"header": has_header, "index": has_index}
            answers |= {"decimal": "," if writer == "write.csv2" else "."}
            answers |= {"elements": "columns", "columns": "*"} if "labels" in kind else {}
            names_a_way_out = answers.keys() & {key.name for key in getattr(error, "keywords", ())}
            outcome = "asked" if names_a_way_out and _is_right(*case, **answers) else "refused"
        yield outcome, kind, writer, content


@pytest.fixture(scope="module")
def results():
    return list(round_trips(seed=0, share=0.25))


def test_no_table_of_labels_or_membership_is_misread(results):
    exact = [row for row in results if row[1] not in ("decimals", "counts")]
    assert [row for row in exact if row[0] == "misread"] == []


def test_every_question_has_an_answer_that_works(results):
    assert [row for row in results if row[0] == "refused"] == []


def test_draws_saved_with_the_defaults_are_never_asked_about(results):
    defaults = [row for row in results if "labels" in row[1] and row[2] in DEFAULTS]
    assert len(defaults) > 100
    assert [row for row in defaults if row[0] != "right"] == []


def test_few_tables_are_misread_or_asked_about(results):
    counts = Counter(row[0] for row in results)
    assert counts["misread"] <= 0.004 * len(results)
    assert counts["asked"] < 0.2 * len(results)
