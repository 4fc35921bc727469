"""Write a report into a folder, without touching files that are not a report's own, unedited."""

import hashlib
import re
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

from eatools._atomic import (
    PathLike,
    check_writable,
    check_writable_folder,
    making_folder,
    together,
    write_bytes,
)
from eatools._checks import check_choice, import_extra, listed
from eatools.io import write_table, write_tree
from eatools.report.content import Explorer, Report, Table
from eatools.report.figures import draw_figures
from eatools.report.page import render

REPORT = "report.html"
FIGURE_FORMATS = ("png", "pdf", "svg")
TABLE_FORMATS = ("csv", "tsv", "xlsx")
_TREES = ("tree.nwk", "tree.graphml")
# What a report can have written, whatever its page claims.
_FILE_NAME = re.compile(rf"\w+\.({'|'.join((*FIGURE_FORMATS, *TABLE_FORMATS))}|html|nwk|graphml)")
# The head of the page lists the report's files, each as name:checksum.
_MANIFEST = re.compile(rb'<meta name="eatools-files" content="([^"]*)">')
_PAGE_ENTRY = re.compile(rf"{re.escape(REPORT)}:\w*".encode())
_HEAD_BYTES = 16_384


def file_names(
    figures: Iterable[str], tables: Iterable[str], figure_format: str, table_format: str
) -> list[str]:
    """Check the formats, and list the files of a report with these figures and tables."""
    check_choice("figure_format", figure_format, FIGURE_FORMATS)
    if check_choice("table_format", table_format, TABLE_FORMATS) == "xlsx":
        import_extra("openpyxl", "excel", "writing .xlsx tables")
    images = [f"{name}.{figure_format}" for name in figures]
    return [REPORT, *(f"{name}.{table_format}" for name in tables), *_TREES, *images]


def check_folder(folder: PathLike, names: Iterable[str], overwrite: bool) -> Path:
    """Refuse a folder that cannot be written, or where these names belong to other files."""
    path = check_writable_folder(folder)
    present = [name for name in names if (path / name).exists()]
    for name in present:
        check_writable(path / name)
    earlier = earlier_files(path)
    if not overwrite and (theirs := [name for name in present if not earlier.get(name)]):
        edited = [name for name in theirs if name in earlier]
        causes = [
            f"{listed(files)}, which {cause}"
            for files, cause in (
                (edited, "may have been edited since the last report"),
                ([name for name in theirs if name not in edited], "no report wrote"),
            )
            if files
        ]
        raise FileExistsError(
            f"{folder} already holds {' and '.join(causes)}; choose another folder, "
            "or allow that to be replaced (overwrite=True; --overwrite in a shell)"
        )
    return path


def earlier_files(folder: Path) -> dict[str, bool]:
    """List what is left of the report in a folder, and whether each file is as it was written."""
    if not (folder / REPORT).is_file():
        return {}
    with (folder / REPORT).open("rb") as page:
        found = _MANIFEST.search(page.read(_HEAD_BYTES))
    entries = (
        [entry.partition(":") for entry in found[1].decode("latin-1").split()] if found else []
    )
    return {
        name: checksum == _checksum(name, (folder / name).read_bytes())
        for name, _, checksum in entries
        if _FILE_NAME.fullmatch(name) and (folder / name).is_file()
    }


def _checksum(name: str, content: bytes) -> str:
    if name == REPORT:
        content = _with_own_checksum(content, "")
    return hashlib.sha256(content).hexdigest()[:16]


def _with_own_checksum(page: bytes, checksum: str) -> bytes:
    return _PAGE_ENTRY.sub(f"{REPORT}:{checksum}".encode(), page, count=1)


def write_report(
    report: Report,
    folder: PathLike,
    *,
    figure_format: str = "png",
    table_format: str = "csv",
    overwrite: bool = False,
) -> list[Path]:
    """Write the page and a file for each table, tree and figure, as :meth:`Summary.write` says."""
    file_names((), (), figure_format, table_format)
    path = check_writable_folder(folder)
    images = draw_figures(report.parts(), figure_format)
    files = _tables_and_trees(report, table_format)
    files |= {name: image for name, image in images.items() if name.endswith(figure_format)}
    manifest = [f"{name}:{_checksum(name, content)}" for name, content in files.items()]
    page = render(report, images, [f"{REPORT}:", *manifest]).encode()
    files = {REPORT: _with_own_checksum(page, _checksum(REPORT, page)), **files}

    check_folder(folder, files, overwrite)
    left = {name: intact for name, intact in earlier_files(path).items() if name not in files}
    written = [path / name for name in files]
    with (
        making_folder(path),
        together(written, remove=[path / name for name in left if left[name]]),
    ):
        for name, content in files.items():
            write_bytes(path / name, content)
    if kept := [name for name in left if not left[name]]:
        warnings.warn(
            f"{folder} still holds {listed(kept)} from the earlier report, "
            "which may have been edited and so was not removed",
            stacklevel=3,
        )
    return written


def _tables_and_trees(report: Report, table_format: str) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        for part in report.parts():
            if isinstance(part, Table) and part.in_folder:
                write_table(part.frame, Path(scratch, f"{part.name}.{table_format}"), index=True)
            elif isinstance(part, Explorer):
                for name in _TREES:
                    write_tree(part.tree, Path(scratch, name))
        return {file.name: file.read_bytes() for file in sorted(Path(scratch).iterdir())}
