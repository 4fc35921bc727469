"""Read the CODA files of JAGS and BUGS: an index of variables, and a file for each chain."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from eatools._asking import ask
from eatools._checks import listed
from eatools._errors import Keyword
from eatools.io._cells import Cells
from eatools.io._source import Source
from eatools.io._table import FileTable, parse_table
from eatools.samples import Said

_INDEX = re.compile(r"(.*)(?:index|\.ind\b|\.idx\b)([^.]*).*", re.I)  # the stem, and what follows
_FIRST_ENTRY = re.compile(rb"[A-Za-z]\S*[ \t]+1[ \t]+(?!1\s)\d+\s*\n")


def with_chain_files(sources: list[Source]) -> list[tuple[Source, Path | None]]:
    """Pair each source with its CODA index, if it has one; an index alone stands for its chains."""
    paths = [Path(x).expanduser() if isinstance(x, str | os.PathLike) else None for x in sources]
    indexes = [path for path in paths if path and _is_index(path)]
    folders = {path.parent for path in paths if path and path.is_file()}
    near = [x for folder in folders for x in folder.iterdir() if _INDEX.fullmatch(x.name)]
    pairs: list[tuple[Source, Path | None]] = []
    for source, path in zip(sources, paths, strict=True):
        if path not in indexes:
            own = [x for x in near if path and _chain_number(path, x) >= 0 and _is_index(x)]
            pairs.append((source, next(iter(own or indexes), None)))
    for index in [index for index in indexes if all(own != index for _, own in pairs)]:
        numbered = sorted((_chain_number(path, index), path) for path in index.parent.iterdir())
        if numbered[-1][0] < 0:
            raise ValueError(f"{index}: this is a CODA index; list its chain files after it")
        pairs += [(chain, index) for number, chain in numbered if number >= 0]
    return pairs


def _chain_number(path: Path, index: Path) -> int:
    """Give the number of the index's chain that a file is named as, or -1."""
    if not (stem := _INDEX.fullmatch(index.name)) or path.parent != index.parent:
        return -1
    before, after = map(re.escape, stem.groups())
    pattern = (
        rf"{before}(?:[._-]?(?i:chain)?[._-]?(\d+){after}(?:\.\w+)?|\.out)(?:\.(?:gz|bz2|xz))?"
    )
    return int(match[1] or 0) if (match := re.fullmatch(pattern, path.name)) else -1


def _entries(index: Path) -> tuple[list[str], np.ndarray]:
    table = parse_table(index, Said("values"), header=False, sep=" ", skip=0)
    return table.cells(0).tolist(), table.numbers_at(table.rows, table.columns[1:])


def _is_index(path: Path) -> bool:
    """An index gives each name's first and last line, and the names follow one another."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if not (_INDEX.fullmatch(path.name) or _FIRST_ENTRY.match(file.readline(200))):
            return False
    try:
        spans = _entries(path)[1]
    except ValueError:
        return False
    return spans.shape[1] == 2 and (spans[:, 0] == np.append(1, spans[:-1, 1] + 1)).all()


def parse_draws(source: Source, index: Path | None, said: Said, /, **options: Any) -> FileTable:
    """Parse a table, or else a CODA chain as the table with a column for each name."""
    if index is None:
        return parse_table(source, said, **options)
    names, spans = _entries(index)
    table = parse_table(source, Said("values"), **{"header": False, "sep": " ", **options})
    if (len(table.rows), len(table.columns)) != (spans[-1, 1], 2):
        raise ValueError(
            f"{index.name} describes {spans[-1, 1]:,.0f} lines of an iteration and a value, but "
            f"this file has {len(table.rows):,} lines of {len(table.columns):,} cells"
        )
    starts = spans[1:, 0].astype(int) - 1
    iterations, values = (np.split(table.numbers(at), starts) for at in (0, 1))
    stems = [name.partition("[")[0] for name in names]
    whole = set(stems) - {x for x, own in zip(stems, values, strict=True) if (own % 1 > 0).any()}
    # Variables may be thinned differently; then only the one that can hold labels is taken.
    alone = said.variable is None and len(whole) == 1 and len(set(map(len, values))) > 1
    variable = min(whole) if alone else said.variable
    kept = [at for at, stem in enumerate(stems) if stem == variable] or list(range(len(names)))
    if not all(np.array_equal(iterations[at], iterations[kept[0]]) for at in kept):
        problem = f"the variables {listed(dict.fromkeys(stems), 12)} differ in their iterations"
        raise ask(problem, "; choose one with {}", Keyword("variable"))
    numbers = np.column_stack([iterations[kept[0]], *(values[at] for at in kept)])
    header = ["iteration", *(names[at] for at in kept)]
    lines = int(spans[kept[0], 0]) + np.arange(len(numbers))
    table = FileTable(Cells.of(numbers), header, lines, said)
    table.notes += [f"left out the variables {listed(sorted(set(stems) - whole))}"] * alone
    return table
