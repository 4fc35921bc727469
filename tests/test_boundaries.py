"""How the source files may depend on each other. ``make lint`` checks the order of packages."""

import ast
from pathlib import Path

import networkx as nx

import eatools

ROOT = Path(eatools.__file__).parent
FILES = {
    ".".join(file.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in ROOT.rglob("*.py")
}


def imports():
    """Yield (importing module, imported module, name), wherever in a file the import stands."""
    for module, file in FILES.items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, a.name, "") for a in node.names if a.name in FILES)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                for alias in node.names if node.module in FILES else ():
                    inner = f"{node.module}.{alias.name}"
                    is_module = inner in FILES and not exports(node.module, alias.name)
                    yield (module, inner, "") if is_module else (module, node.module, alias.name)


def exports(package, name):
    """Say whether a package's own function has taken the name of one of its modules."""
    nodes = ast.walk(ast.parse(FILES[package].read_text(encoding="utf-8")))
    return any(
        isinstance(node, ast.ImportFrom)
        and node.module != package
        and name in [alias.name for alias in node.names]
        for node in nodes
    )


def package_of(module):
    return module.split(".")[:2]


def test_packages_use_only_what_others_export():
    faults = [
        (module, imported, name)
        for module, imported, name in imports()
        if package_of(module) != package_of(imported)
        and (imported.count(".") > 1 or (name.startswith("_") and not name.endswith("__")))
    ]
    assert not faults


def test_no_files_import_each_other_in_a_circle():
    graph = nx.DiGraph((module, imported) for module, imported, _ in imports())
    assert len(graph) > 100
    assert [group for group in nx.strongly_connected_components(graph) if len(group) > 1] == []
