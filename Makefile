PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/.installed
	$(BIN)/fairviz

# Browser tests wait on a real server, so they get the machine to themselves.
test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --ignore tests/browser
	$(BIN)/pytest tests/browser

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.installed-peers
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ .venv/.installed

.venv/.installed-peers: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[dev,peers]"
	touch $@ .venv/.installed .venv/.installed-dev
