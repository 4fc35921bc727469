"""Run benchmark suites, and optionally record their tables in the docs.

A suite is a module with ``run(seed)``, which yields ``(name, Markdown table)``. With ``--write``
each table replaces the text between ``<!-- benchmark: name -->`` and ``<!-- end -->`` in the docs.
"""

import argparse
import importlib
import re
import secrets
from pathlib import Path

from eatools._atomic import write_text

SUITES = (
    *("tree", "quality", "stats", "models", "estimate", "modes", "features", "files"),
    *("embedding", "embedding_speed", "fris", "fris_speed", "networks", "networks_speed"),
    *("report", "consensus", "sweep"),
)
ROOT = Path(__file__).parent.parent


def record(name, text):
    start, end = f"<!-- benchmark: {name} -->", "<!-- end -->"
    slot = re.compile(f"{re.escape(start)}.*?{end}", re.S)
    for page in [*ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*/*.md")]:
        updated, found = slot.subn(
            lambda _: f"{start}\n\n{text}\n\n{end}", page.read_text(encoding="utf-8")
        )
        if found:
            write_text(page, updated)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: fresh")
    parser.add_argument("--write", action="store_true", help="update the tables in docs/")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite named {', '.join(sorted(unknown))}")
    print(f"seed {options.seed}")
    for suite in options.suites or SUITES:
        for name, text in importlib.import_module(f"benchmarks.{suite}").run(options.seed):
            print(f"\n## {name}\n\n{text}", flush=True)
            if options.write:
                record(name, text)


if __name__ == "__main__":
    main()
