"""The table of programs in docs/export.md, checked with whichever of them are installed."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest

import eatools as ea

PLAIN = ["iso_1.fa", "sp|P04637", "007", "1", "基因", "#a", "20°C"]
QUOTED = [*PLAIN, "z[1]", "z[1,2]", "a b", "a_b", "HLA-A*02:01", "f(x)"]
ANY = [*QUOTED, "Côte d'Ivoire", "50%", "untranslated"]
JARS = [Path("/usr/share/java", name) for name in ("figtree.jar", "jebl.jar")]
FIGTREE = """
public class Names { public static void main(String[] files) throws Exception {
    var file = new java.io.FileReader(files[0]);
    var tree = files[0].endsWith("nex")
        ? new figtree.application.FigTreeNexusImporter(file).importNextTree()
        : new jebl.evolution.io.NewickImporter(file, true).importNextTree();
    for (var taxon : tree.getTaxa()) System.out.println(taxon.getName());
} }"""


def output_of(*command, cwd=None, locale="C.UTF-8"):
    environment = {**os.environ, "LC_ALL": locale}
    run = subprocess.run(command, capture_output=True, env=environment, cwd=cwd, timeout=120)
    assert run.returncode == 0, run.stderr
    return run.stdout.decode().splitlines()


def r(script, **options):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    lines = output_of(
        "Rscript", "-e", f'if (!require(ape)) {{cat("no ape"); q()}}; {script}', **options
    )
    if lines == ["no ape"]:
        pytest.skip("R's ape is not installed")
    return lines


def ape(path):
    read = "read.nexus" if path.suffix == ".nex" else "read.tree"
    return r(f'writeLines({read}("{path.name}")$tip.label, useBytes=TRUE)', cwd=path.parent)


def figtree(path):
    if not (shutil.which("javac") and all(jar.exists() for jar in JARS)):
        pytest.skip("FigTree and a Java compiler are not installed")
    (source := path.with_name("Names.java")).write_text(FIGTREE)
    return output_of("java", "-cp", os.pathsep.join(map(str, JARS)), source, path)


def ete3(path):
    quoted = "'" in path.read_text("utf-8")
    return pytest.importorskip("ete3").Tree(str(path), quoted_node_names=quoted).get_leaf_names()


def ete4(path):
    with path.open(encoding="utf-8") as file:
        return list(pytest.importorskip("ete4").Tree(file).leaf_names())


def toytree(path):
    nhx = {"feature_prefix": "&&NHX:", "feature_delim": ":"} if path.suffix == ".nhx" else {}
    return pytest.importorskip("toytree").tree(str(path), **nhx).get_tip_labels()


def skbio(path):
    tree = pytest.importorskip("skbio").TreeNode.read(str(path), convert_underscores=False)
    return [leaf.name for leaf in tree.tips()]


# Each program, its formats, and the hardest names that it reads without the portable mode.
PROGRAMS = [
    (ete3, "nwk nhx", QUOTED),
    (ete4, "nwk nhx", ANY),
    (toytree, "nwk nhx nex", PLAIN),
    (figtree, "nwk nex", ANY),
    (ape, "nwk nex", PLAIN),
    (skbio, "nwk", ANY),
]


def tree_of(names):
    """A tree with support, attributes, ties, and three groups that never meet."""
    labels = np.arange(len(names)) % 3 * 2
    z = ea.from_labels([labels, labels + (np.arange(len(names)) < 3)], elements=names)
    z = z.assign_coords(note=("element", ["a: [b], 'c'"] * len(names)))
    return ea.bootstrap(z, replicates=3)


@pytest.mark.parametrize(
    ("read", "ending", "hardest"),
    [(read, ending, names) for read, endings, names in PROGRAMS for ending in endings.split()],
)
def test_names_arrive_intact(tmp_path, read, ending, hardest):
    path = tmp_path / f"tree.{ending}"
    for names in [PLAIN] if hardest is PLAIN else [PLAIN, hardest]:
        ea.write_tree(tree_of(names), path)
        assert sorted(read(path)) == sorted(names)
    if hardest is not ANY:
        ea.write_tree(tree_of(ANY), path, portable=True)
        assert sorted(map(unquote, read(path))) == sorted(ANY)


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_the_r_example_in_the_docs(tmp_path, locale):
    page = (Path(__file__).parents[2] / "docs" / "export.md").read_text("utf-8")
    ea.write_tree(tree := tree_of(ANY), tmp_path / "for-r.nwk", portable=True)
    (tmp_path / "example.R").write_text(re.search(r"```r\n(.*?)```", page, re.S)[1])
    script = 'source("example.R"); writeLines(c(tree$tip.label, is.rooted(tree)), useBytes=TRUE)'
    assert r(script, cwd=tmp_path, locale=locale) == [*ea.leaves(tree), "TRUE"]
