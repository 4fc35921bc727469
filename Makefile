# Each target first sets up .venv, so Python 3.11+ and make are all that a machine needs.
# Only `lint` also needs Node.js, for the report's JavaScript and CSS.
PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: demo test lint docs bench wheel-check clean

demo: .venv/.core
	$(BIN)/eatools demo -o demo

test: .venv/.test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings

docs: .venv/.docs
	$(BIN)/sphinx-build -W --keep-going -q docs site

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(SUITES)

wheel-check: .venv/.lint
	$(BIN)/python .ci/check_install.py wheel

clean:
	rm -rf .venv build demo dist site

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
