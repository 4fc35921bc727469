"""Get the content of a path, standard input or an open file."""

import bz2
import csv
import gzip
import io
import lzma
import os
import re
import sys
import unicodedata
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from eatools._asking import Format, ask
from eatools._atomic import PathLike
from eatools._checks import import_extra, listed
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory

Source = PathLike | IO[Any]
Sources = Source | Iterable[Source]

PARQUET = b"PAR1"
NETCDF = (b"\x89HDF\r\n\x1a\n", b"CDF\x01", b"CDF\x02")
_ZIP = b"PK\x03\x04"
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_UNPACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
    _ZIP: lambda file: (archive := zipfile.ZipFile(file)).open(archive.namelist()[0]),
}
# Bytes, text, lines and numbers are alive together, and a two-byte cell becomes a float64.
_MEMORY_PER_BYTE = 8
_SMALLER = "thin the samples or split the file first"
# No detector can name another code page from a few accented letters among digits.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1b]")


class NotUnicodeWarning(InputError, UserWarning):
    """Text that is not Unicode was read as Windows-1252."""


def each_source(sources: Sources) -> list[Source]:
    """Return one source, or several, as a list."""
    if isinstance(sources, str | os.PathLike) or hasattr(sources, "read"):
        return [sources]  # type: ignore[list-item]
    if hasattr(sources, "shape") or not isinstance(sources, Iterable):
        raise TypeError(
            f"expected a path or an open file, not {type(sources).__name__}; from_labels, "
            "from_blocks and from_membership take data that is already in memory"
        )
    if not (found := list(sources)):
        raise ValueError("there is no file to read: the list is empty")
    return found


def source_name(source: Source) -> str:
    """Name a source for messages."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the input"))


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Put the file's name in front of any complaint about its content."""
    try:
        yield
    except ValueError as error:
        name = source_name(source)
        if not isinstance(error, UnicodeError) and not str(error).startswith(name):
            parts = error.args if isinstance(error, InputError) else [error]
            error.args = (
                (f"{name}: {parts[0]}", *parts[1:])
                if not isinstance(parts[0], Keyword)
                else (f"{name}: ", *parts)
            )
        raise


def read_content(source: Source) -> bytes | str:
    """Read a source whole, and unpack it if it is compressed."""
    if isinstance(source, str) and source == "-":
        content = getattr(sys.stdin, "buffer", sys.stdin).read()
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if path.is_dir():
            raise IsADirectoryError(f"cannot read {source}: it is a folder")
        if not path.exists():
            raise FileNotFoundError(f"cannot read {source}: no such file")
        require_memory(path.stat().st_size * _MEMORY_PER_BYTE, "reading it", _SMALLER)
        content = path.read_bytes()
    elif hasattr(source, "read"):
        content = source.read()
    else:
        raise TypeError(f"expected a path or an open file, not {type(source).__name__}")
    return content if isinstance(content, str) else _unpacked(content)


def _unpacked(content: bytes) -> bytes:
    unpack = next((f for magic, f in _UNPACKERS.items() if content.startswith(magic)), None)
    if unpack is None or (content.startswith(_ZIP) and content[-12:-10] != b"\1\0"):
        # A zip file ends with the number of its members, and a workbook has several.
        return content
    pieces, size = [], 0
    try:
        with unpack(io.BytesIO(content)) as stream:
            while piece := stream.read(2**24):
                pieces.append(piece)
                size += len(piece)
                require_memory(size * _MEMORY_PER_BYTE, "what is unpacked so far", _SMALLER)
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise ValueError(f"the compressed file is truncated or damaged ({error})") from None
    return b"".join(pieces)


def is_workbook(content: bytes | str) -> bool:
    """Say whether the content is an Excel file."""
    return isinstance(content, bytes) and content.startswith((_ZIP, _OLD_WORKBOOK))


def plain_text(content: bytes | str, encoding: str | None = None, source: Source = "") -> str:
    """Decode text, with one kind of line end, accents composed and spaces plain."""
    text = content if isinstance(content, str) else _decoded(content, encoding, source)
    if _CONTROL.search(text, 0, 4096):
        raise ValueError("this is not a text file; export it as CSV")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if (text := text.replace("\0", "")).isascii():
        return text
    # Line by line, because often only the header has accents.
    return "\n".join(x if x.isascii() else _composed(x) for x in text.split("\n"))


def _composed(line: str) -> str:
    return unicodedata.normalize("NFC", line.replace("\ufeff", "").replace("\xa0", " "))


def _decoded(content: bytes, encoding: str | None, source: Source) -> str:
    if content.startswith(NETCDF):
        advice = "; use {}, or for an AnnData file {}"
        raise ask("this is netCDF or HDF5, not a table", advice, Format("netcdf"), Format("h5ad"))
    if content.startswith(b"\x93NUMPY"):
        raise ValueError(
            "this is a NumPy array, not a table; use np.load, or write it with savetxt"
        )
    import chardet

    found = (
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)[
            "encoding"
        ]
    )
    if found is None:
        raise InputError(
            "this is not a text file; export it as CSV, or name its ", Keyword("encoding")
        )
    try:
        text = content.decode(found)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"cannot decode the text ({error}); name its ", Keyword("encoding")
        ) from None
    if found != encoding and found == "Windows-1252" and not text.isascii():
        message = f"{source_name(source)} is not Unicode, and was read as Windows-1252; "
        warnings.warn(
            NotUnicodeWarning(message, "if names look wrong, give its ", Keyword("encoding")),
            stacklevel=2,
        )
    return text


def sheet_text(content: bytes | str, sheet: str | None) -> str:
    """Give the rows of a workbook's sheet as lines of tab-separated text."""
    assert isinstance(content, bytes)
    if content.startswith(_OLD_WORKBOOK):
        raise ValueError("this is an old or password-protected workbook; save it as .xlsx or CSV")
    openpyxl = import_extra("openpyxl", "excel", "reading an Excel file")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = {
                page.title: _page_text(page)
                for page in book.worksheets
                if page.title == sheet or (sheet is None and page.sheet_state == "visible")
            }
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError) as error:
        raise ValueError(
            f"this is not a whole .xlsx workbook ({error}); unpack other zip files"
        ) from None
    if sheet is not None and not sheets:
        raise ValueError(f"no sheet is named {sheet!r}; the sheets are {listed(book.sheetnames)}")
    filled = {title: text for title, text in sheets.items() if text.strip('"\t\n ')}
    if len(filled) > 1:
        raise InputError(
            f"the sheets {listed(filled)} all hold data; choose one with ", Keyword("sheet")
        )
    return plain_text("".join(filled.values()))


def _page_text(page: Any) -> str:
    page.reset_dimensions()  # some programs record a wrong size
    rows = list(page.iter_rows(values_only=True))
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        filled = any(cell is not None for cell in row)
        writer.writerow([*row, *[None] * (width - len(row))] if filled else [])
    return text.getvalue()
