PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m uv pip install --quiet --compile-bytecode --editable
DEMO := core_sizing or cache_hierarchy or prefetch_tuning or systolic_array or cim_macro

.PHONY: demo test lint docs

demo: .venv/.product
	$(BIN)/pytest --agent=search --setting=L1 -m core -k "$(DEMO)" -n 2

test: .venv/.tests
	tests/install-programs.sh
	$(BIN)/pytest -n 2 --dist=loadgroup

lint: .venv/.tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.product
	$(BIN)/archeval schema >docs/challenge.schema.json
	sed -i '/^|/d' docs/challenges.md
	$(BIN)/archeval list --markdown >>docs/challenges.md

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(INSTALL) .
	$(BIN)/python -m compileall -q pytest_archeval
	touch $@

.venv/.tests: .venv/.product
	$(INSTALL) ".[models,inspect]" --group dev
	touch $@
