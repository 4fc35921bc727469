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

_INDEX = re.compile(r"(.*?)(?:index(\.\w+)?|\.ind)(\.(?:gz|bz2|xz))?", re.I)
_CHAIN = re.compile(r"(.*?)(?:(?:chain)?(\d+)(\.\w+)?|\.out)(\.(?:gz|bz2|xz))?", re.I)


def with_chain_files(sources: list[Source]) -> list[tuple[Source, Path | None]]:
    """Pair each source with its CODA index, if it has one; an index alone stands for its chains."""
    paths = [Path(x).expanduser() if isinstance(x, str | os.PathLike) else None for x in sources]
    indexes = [path for path in paths if path and _is_index(path)]
    pairs: list[tuple[Source, Path | None]] = []
    for source, path in zip(sources, paths, strict=True):
        if path not in indexes:
            own = [x for x in _beside(path, _CHAIN) if _is_index(x)] if path else []
            pairs.append((source, next(iter(own or indexes), None)))
    for index in [index for index in indexes if all(own != index for _, own in pairs)]:
        if not (chains := _beside(index, _INDEX)):
            raise ValueError(f"{index}: this is a CODA index, but no chain file is beside it")
        pairs += [(chain, index) for chain in chains]
    return pairs


def _beside(path: Path, own: re.Pattern[str]) -> list[Path]:
    """List the files of the other kind that have this one's stem, in order of their numbers."""
    if not own.fullmatch(path.name) or not path.is_file():
        return []
    found = []
    for sibling in path.parent.iterdir():
        index, chain = (path, sibling) if own is _INDEX else (sibling, path)
        if (stem := _INDEX.fullmatch(index.name)) and sibling != path:
            rest = _CHAIN.fullmatch(chain.name.removeprefix(stem[1]))
            if chain.name.startswith(stem[1]) and rest and not rest[1].strip("._-"):
                found.append((int(rest[2] or 0), sibling))
    return [sibling for _, sibling in sorted(found)]


def _entries(index: Path) -> tuple[list[str], np.ndarray]:
    table = parse_table(index, Said("values"), header=False, sep=" ", skip=0)
    return table.cells(0).tolist(), table.numbers_at(table.rows, table.columns[1:])


def _is_index(path: Path) -> bool:
    """An index gives each name's first and last line, and the names follow one another."""
    if not _INDEX.fullmatch(path.name) or not path.is_file():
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
    kept = [at for at, stem in enumerate(stems) if stem == said.variable] or list(range(len(names)))
    if not all(np.array_equal(iterations[at], iterations[kept[0]]) for at in kept):
        problem = f"the variables {listed(dict.fromkeys(stems), 12)} differ in their iterations"
        raise ask(problem, "; choose one with {}", Keyword("variable"))
    numbers = np.column_stack([iterations[kept[0]], *(values[at] for at in kept)])
    header = ["iteration", *(names[at] for at in kept)]
    lines = int(spans[kept[0], 0]) + np.arange(len(numbers))
    return FileTable(Cells.of(numbers), header, lines, said)
