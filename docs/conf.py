"""Build the site with ``sphinx-build -W docs site``. It runs every tutorial, and needs no network.

The folders docs/api and docs/tutorials are generated here, and last only for the build.
"""

import importlib
import inspect
import os
import shutil
from importlib import metadata
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert

DOCS = Path(__file__).parent
ROOT = DOCS.parent
GENERATED = (DOCS / "api", DOCS / "tutorials")

# The core's names are all reached as eatools.name; the others keep their package's name.
CORE = {
    "samples": "Sample arrays",
    "io": "Files",
    "stats": "Statistics",
    "tree": "Trees",
    "estimate": "Point estimates",
    "report": "Reports",
    "models": "Models",
}
NAMESPACES = {
    "plot": "Plots",
    "datasets": "Datasets",
    "experiments": "Experiments",
    "embedding": "Embedding",
    "fris": "FRiS",
    "networks": "Gene networks",
}

project = "eatools"
author = "The eatools developers"
copyright = author
release = metadata.version("eatools")

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "eatools"
html_static_path = ["static"]
html_css_files = ["tables.css"]
html_math_renderer = "mathml"  # browsers draw it themselves; MathJax would come from the network
myst_enable_extensions = ["dollarmath", "colon_fence"]
myst_dmath_allow_space = False  # so that two dollar signs in a sentence stay text
myst_heading_anchors = 4
autosummary_generate = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False

nb_execution_mode = "force"
nb_execution_show_tb = True  # a failing cell is a warning with its traceback, which -W makes fatal
nb_execution_in_temp = True
nb_execution_timeout = 300  # a cell may have to compile first
nb_output_stderr = "remove"  # progress bars, and the notice about compiling
nb_merge_streams = True
os.environ.pop("MPLBACKEND", None)  # with any backend but their own, kernels show no figures


def api_page(package, title):
    """Document the names in a package's ``__all__``, under the path by which users reach them."""
    module, top = importlib.import_module(f"eatools.{package}"), importlib.import_module("eatools")
    lines = [title, "=" * len(title), "", inspect.getdoc(module).split("\n\n")[0], ""]
    paths = {}
    for name in module.__all__:
        value = getattr(module, name)
        at_top = package in CORE and getattr(top, name, None) is value
        paths[f"eatools.{name}" if at_top else f"{module.__name__}.{name}"] = value
    lines += [".. autosummary::", "   :nosignatures:", "", *(f"   ~{path}" for path in paths), ""]
    for path, value in paths.items():
        if inspect.isclass(value):
            lines += [f".. autoclass:: {path}", "   :members:", ""]
        else:
            lines += [f".. auto{'function' if callable(value) else 'data'}:: {path}", ""]
    return "\n".join(lines)


def remove_generated_pages(*event):
    for folder in GENERATED:
        shutil.rmtree(folder, ignore_errors=True)


def write_generated_pages(*event):
    remove_generated_pages()
    for folder in GENERATED:
        folder.mkdir()
    for number, (package, title) in enumerate((CORE | NAMESPACES).items(), 1):
        page = DOCS / "api" / f"{number:02}-{package}.rst"
        page.write_text(api_page(package, title), encoding="utf-8")
    for source in [*(ROOT / "tutorials").glob("*.ipynb"), ROOT / "tutorials" / "README.md"]:
        text = source.read_text(encoding="utf-8").replace("](../docs/", "](../")
        (DOCS / "tutorials" / source.name).write_text(text, encoding="utf-8")


def follow_moved_tutorials(app, page, source):
    """Pages link to ../tutorials, which is right in the repository but not on the site."""
    source[0] = source[0].replace("](../tutorials/", "](tutorials/")


def skip_generated_methods(app, what, name, member, skip, options):
    """scikit-learn adds set_*_request methods, whose docstrings link into its own manual."""
    return True if name.startswith("set_") and name.endswith("_request") else None


def write_formula(translator, node):
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    translator.body.append(convert(node.astext(), display=display))
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    app.connect("autodoc-skip-member", skip_generated_methods)
    app.connect("config-inited", write_generated_pages)
    app.connect("build-finished", remove_generated_pages)
    app.connect("source-read", follow_moved_tutorials)
