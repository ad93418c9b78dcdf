PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install

.PHONY: run test lint lock

run: .venv/.app
	$(BIN)/churn app

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. One file for Linux, macOS and Windows, and for Python 3.11 and later.
lock:
	uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate --no-header -q -o requirements.txt
	uv pip compile pyproject.toml --extra cluster --extra dev -c requirements.txt --universal --python-version 3.11 --no-annotate --no-header -q -o requirements-dev.txt

.venv/.app: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) -q -r requirements.txt
	$(INSTALL) -q --no-deps -e .
	touch $@

.venv/.dev: .venv/.app requirements-dev.txt
	$(INSTALL) -q -r requirements-dev.txt
	touch $@
