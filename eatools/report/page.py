"""Fill in the HTML pages: a whole report, or the interactive view alone."""

import base64
import re
import struct
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from importlib.resources import files as package_files
from typing import Any

from eatools._atomic import PathLike, check_writable, write_text
from eatools.report.cells import text_columns
from eatools.report.content import Explorer, Part, Report, Table
from eatools.report.figures import DPI, draw_figures
from eatools.report.packing import packed
from eatools.report.pairs import pair_data
from eatools.report.view_data import view_data
from eatools.report.wording import about_heights
from eatools.tree import tree_arrays

_MOST_PLAIN_ROWS = 1000  # of a table, for a reader without JavaScript
_PAGE_SIZE, _MOST_FOR_PAIRS = 8_500_000, 4_000_000  # characters
_IMPORT = re.compile(r'^import [^;]* from "\./([\w-]+\.js)";\n', re.M)


def report_html(report: Report, path: PathLike | None = None) -> str | None:
    """Write a report's page to ``path``, or return it if there is no path."""
    if path is not None:
        check_writable(path)
    return _saved(render(report, draw_figures(report.parts())), path)


def view_html(view: Explorer, title: str | None, path: PathLike | None = None) -> str | None:
    """Do the same for a page that holds only the view."""
    if path is not None:
        check_writable(path)
    parts: list[Part] = [view, *view.pictures, view.elements]
    page = _fill("view.html", parts, draw_figures(parts), view=view, title=title, files=())
    return _saved(page, path)


def _saved(page: str, path: PathLike | None) -> str | None:
    if path is None:
        return page
    write_text(path, page)
    return None


def render(report: Report, images: dict[str, bytes], files: Sequence[str] = ()) -> str:
    """Return the page. ``files`` are those written beside it, which a later run may replace."""
    title = report.title or "Clustering report"
    return _fill("report.html", report.parts(), images, report=report, title=title, files=files)


def _fill(template: str, parts: Iterable[Part], images: dict[str, bytes], **values: Any) -> str:
    import jinja2

    parts = list(parts)
    pictures = {name[:-4]: _picture(png) for name, png in images.items() if name.endswith(".png")}
    tables = {part: _table(part) for part in parts if isinstance(part, Table) and part.on_page}
    taken = sum(len(item["data"]) for item in (*pictures.values(), *tables.values()))
    views = {
        part: _view(part, tables[part.elements]["columns"][0]["cells"], _PAGE_SIZE - taken)
        for part in parts
        if isinstance(part, Explorer)
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("eatools.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(pictures=pictures, tables=tables, views=views)
    page = environment.get_template(template)
    return page.render(script=_script(), version=version("eatools"), **values)


def _picture(png: bytes) -> dict[str, Any]:
    (pixels,) = struct.unpack(">I", png[16:20])
    return {"data": base64.b64encode(png).decode(), "width": round(pixels * 100 / DPI)}


def _table(table: Table) -> dict[str, Any]:
    columns = text_columns(table)
    frame = table.frame
    keys = [frame.index.name, *(frame.columns if frame.ndim == 2 else [frame.name])]
    return {
        "columns": columns,
        "rows": list(zip(*(column["cells"][:_MOST_PLAIN_ROWS] for column in columns), strict=True)),
        "length": len(frame),
        "terms": [
            (column["name"], table.terms[key])
            for key, column in zip(keys, columns, strict=True)
            if key in table.terms
        ],
        "data": packed(columns),
    }


def _view(view: Explorer, names: list[str], room: int) -> dict[str, Any]:
    arrays = tree_arrays(view.tree)
    data = view_data(view, arrays, names)
    room = min(room - len(data["about"]) - len(data["files"]), _MOST_FOR_PAIRS)
    pairs = pair_data(view.z, arrays.order, room)
    return {**data, "pairs": pairs, "heights": about_heights(view.tree)}


def _script() -> str:
    """Join the JavaScript modules into one, each after those that it imports."""
    folder, sources = package_files("eatools.report") / "scripts", dict[str, str]()

    def add(name: str) -> None:
        if name not in sources:
            source = (folder / name).read_text("utf-8")
            for needed in _IMPORT.findall(source):
                add(needed)
            sources[name] = re.sub(r"^export ", "", _IMPORT.sub("", source), flags=re.M)

    add("main.js")
    return "\n".join(sources.values())
