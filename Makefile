PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: generate test lint format docs snapshots benchmark

generate: $(READY)  ## write this repository's bound recipes to generated/
	$(BIN)/infx generate

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict compiler
	$(BIN)/lint-imports --no-cache

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(READY)  ## rewrite what is generated from the code: the editor schemas and the reference tables
	$(BIN)/python scripts/regenerate.py

snapshots: $(READY)  ## accept new snapshots; read their diff before you commit it
	$(BIN)/pytest -q --snapshot-update

benchmark: $(READY)  ## of PROJECT, or of a synthetic project
	$(BIN)/python scripts/benchmark.py $(PROJECT)
	$(BIN)/python scripts/benchmark_lsp.py $(PROJECT)

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q compiler
	touch $@
