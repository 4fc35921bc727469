"""Reading labels, against the general table readers; saving and loading."""

import importlib.util
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import eatools as ea
from benchmarks.harness import seconds, table, timed

SAMPLES, ELEMENTS = 1000, 10_000
RATIOS = ["Ours / `read_csv`", "The same, in CPU time"]


def label_files(random):
    """Yield (description, table, to_csv options, read_labels options)."""
    labels = random.integers(1, 31, (SAMPLES, ELEMENTS))
    names = [f"gene{i}" for i in range(ELEMENTS)]
    frame = pd.DataFrame(labels, columns=names)
    plain = {"index": False}
    yield "whole numbers", frame, plain, {}
    tall = pd.DataFrame(labels.reshape(-1, 200)).add_prefix("gene")
    yield "50,000 samples of 200 elements", tall, {}, {}
    cells = pd.DataFrame(labels.reshape(-1, 10)[:200_000]).add_prefix("res.")
    yield (
        "10 runs of 200,000 named rows",
        cells.add_prefix("cell", axis=0),
        {},
        {"elements": "rows"},
    )
    yield "200,000 samples of 10 elements", cells.set_axis(list("abcdefghij"), axis=1), {}, {}
    spelt = cells.map("c{}".format).add_prefix("cell", axis=0)
    yield "10 runs of 200,000 named rows, text labels", spelt, {}, {"elements": "rows"}
    yield "elements in rows", frame.T.add_prefix("run"), {}, {"elements": "rows"}
    yield "written as 1.0", frame.astype(float), plain, {}
    spelt = np.array(["NA", *map(str, range(1, 31))], dtype=object)
    gaps = spelt[labels * (random.random(labels.shape) > 0.01)]
    yield "1% NA", pd.DataFrame(gaps, None, names, object), plain, {"missing": "absent"}
    text = np.array([f"c{i}" for i in range(31)], dtype=object)[labels]
    words = pd.DataFrame(text, None, names, object)
    yield "text labels", words, plain, {}
    yield "text labels, elements in rows", words.T.add_prefix("run"), {}, {"elements": "rows"}


def write_csv(frame, path, index=True):
    """Write as to_csv does, in a fraction of its time."""
    codes, distinct = pd.factorize(frame.to_numpy().ravel())
    cells = np.array([str(cell) for cell in distinct], dtype=object)[codes].reshape(frame.shape)
    with path.open("w") as file:
        print(*[""] * index, *frame.columns, sep=",", file=file)
        for name, row in zip(frame.index, cells.tolist(), strict=True):
            print(f"{name}," * index + ",".join(row), file=file)


def with_cpu(function, *arguments, **options):
    """Return (best seconds, least CPU seconds on all cores, result)."""
    spent = []

    def call():
        start = time.process_time()
        result = function(*arguments, **options)
        spent.append(time.process_time() - start)
        return result

    best, result = timed(call)
    return best, min(spent), result


def reading(folder, random):
    rows = []
    for name, frame, layout, options in label_files(random):
        path = folder / "labels.csv"
        write_csv(frame, path, **layout)
        ours, our_cpu, z = with_cpu(ea.read_labels, path, **options)
        assert z.shape[:2] == (frame.shape[::-1] if "elements" in options else frame.shape)
        theirs, their_cpu, _ = with_cpu(pd.read_csv, path)
        arrow = timed(pd.read_csv, path, engine="pyarrow")[0]
        ratios = f"{ours / theirs:.2f}", f"{our_cpu / their_cpu:.2f}"
        rows.append([name, *map(seconds, (ours, theirs, arrow)), *ratios])
    return table(["File", "`read_labels`", "`read_csv`", "`read_csv`, pyarrow", *RATIOS], rows)


def measuring(folder, random):
    values, rows = random.normal(size=(10_000, 200)), []
    for name, numbers in [
        ("100 x 20,000, four decimals", values.reshape(100, -1).round(4)),
        ("10,000 x 200, four decimals", values.round(4)),
        ("10,000 x 200, all 17 digits", values),
        ("200,000 x 10, four decimals", values.reshape(-1, 10).round(4)),
        ("10,000 x 200, counts", random.poisson(3, values.shape)),
    ]:
        path = folder / "values.csv"
        pd.DataFrame(numbers).add_prefix("x").add_prefix("row", axis=0).to_csv(path)
        ours, our_cpu, frame = with_cpu(ea.read_table, path)
        assert np.array_equal(frame, numbers)
        rounding, their_cpu, _ = with_cpu(pd.read_csv, path)
        exact = timed(pd.read_csv, path, float_precision="round_trip")[0]
        ratios = f"{ours / rounding:.2f}", f"{our_cpu / their_cpu:.2f}"
        rows.append([name, *map(seconds, (ours, rounding, exact)), *ratios])
    return table(["File", "`read_table`", "`read_csv`", "`read_csv`, exact", *RATIOS], rows)


def storing(folder, random):
    labels = random.integers(1, 31, (SAMPLES, ELEMENTS))
    z, path, text = ea.from_labels(labels), folder / "z.nc", folder / "z.csv"
    write_csv(pd.DataFrame(labels), text, index=False)
    saving, loading = timed(ea.save, z, path)[0], timed(ea.load, path)[0]
    sizes = [f"{file.stat().st_size / 1e6:.1f} MB" for file in (path, text)]
    row = [seconds(saving), seconds(loading), *sizes]
    return table(["`save`", "`load`", "File size", "Size as CSV"], [row])


def run(seed):
    random = np.random.default_rng(seed)
    ea.from_labels([[1, 1, 2]])  # compile outside the timings
    with tempfile.TemporaryDirectory() as folder:
        yield "reading labels", reading(Path(folder), random)
        yield "reading measurements", measuring(Path(folder), random)
        if importlib.util.find_spec("h5netcdf"):
            yield "save and load", storing(Path(folder), random)
