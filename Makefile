# make demo [PHOTOS=folder] [PORT=8000]   set up, build a demonstration and serve it
# make test                               set up and run the tests
# make lint                               ruff, mypy and import-linter

PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint

demo: export BEHOLDER_HOME ?= $(CURDIR)/.demo
demo: .venv/has-beholder
	$(BIN)/beholder demo --port $(PORT) $(if $(PHOTOS),"$(patsubst ~/%,$(HOME)/%,$(PHOTOS))")

test: .venv/has-tools
	$(BIN)/pytest
	$(BIN)/python -m tests.servers $(BIN)/pytest -m database

lint: .venv/has-tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Beholder needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/has-beholder: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[heic]'
	@touch $@

.venv/has-tools: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev,heic,neural]'
	@touch $@ .venv/has-beholder
