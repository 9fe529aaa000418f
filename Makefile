PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

ENGINES ?= .venv-engines
ENGINE_RELEASES ?= sglang-0.5.23 sglang-1.0.1 vllm-0.35.0 vllm-0.36.0
ENGINE_LAUNCHER ?= unshare -rn
SHARED := $(abspath $(ENGINES))/shared
SITE_PACKAGES := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'

.PHONY: generate test test-engines lint format docs snapshots benchmark

generate: $(READY)  ## write this repository's bound recipes to generated/
	$(BIN)/infx generate

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal

test-engines: $(READY) $(ENGINE_RELEASES:%=$(ENGINES)/%/.installed)  ## check --engine, against real engines
	INFX_ENGINE_PYTHONS='$(ENGINE_RELEASES:%=$(abspath $(ENGINES))/%/bin/python)' \
	INFX_ENGINE_LAUNCHER='$(ENGINE_LAUNCHER)' PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q tests/engines

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict compiler
	$(BIN)/lint-imports --no-cache

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(READY)  ## rewrite what is generated from the code: the editor schemas and parts of the manual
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

$(SHARED)/.installed: tests/engines/packages.txt
	$(PYTHON) -m venv $(SHARED)
	$(SHARED)/bin/pip install --quiet --no-deps --no-compile --requirement $<
	touch $@

# A release's environment, such as vllm-0.36.0, holds only the engine, and sees the shared packages.
$(ENGINES)/%/.installed: $(SHARED)/.installed
	$(PYTHON) -m venv --without-pip $(@D)
	$(SHARED)/bin/pip --python $(@D)/bin/python install --quiet --no-deps --no-compile --only-binary :all: $(subst -,==,$*)
	$(SHARED)/bin/python $(SITE_PACKAGES) > "$$($(@D)/bin/python $(SITE_PACKAGES))/shared.pth"
	touch $@
