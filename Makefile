# make demo [PHOTOS=folder] [PORT=8000]   set up, build a demonstration and serve it
#           [NEURAL=0]                    without installing torch in the background, so its revisions wait
# make test                               set up and run the tests
# make lint                               ruff, mypy and import-linter

PYTHON ?= python3
PORT ?= 8000
NEURAL ?= 1
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
INSTALL_NEURAL := nice $(MAKE) .venv/has-neural
NEURAL_IS_CURRENT := find .venv/has-neural -newer pyproject.toml -newer constraints.txt 2>/dev/null

.PHONY: demo test lint

demo: export BEHOLDER_HOME ?= $(CURDIR)/.demo
# torch takes minutes and gigabytes, so the demonstration runs this itself, once its pages are being served.
demo: export BEHOLDER_INSTALL_NEURAL = $(if $(filter 1,$(NEURAL)),$(if $(shell $(NEURAL_IS_CURRENT)),,$(INSTALL_NEURAL)))
demo: .venv/has-beholder
	$(BIN)/beholder demo --port $(PORT) $(if $(PHOTOS),"$(patsubst ~/%,$(HOME)/%,$(PHOTOS))")

# Numerical libraries that each spin a thread on every core slow one another down many times over.
test: export OMP_NUM_THREADS = 1
test: .venv/has-tools
	$(BIN)/python -m compileall -q beholder
	$(PYTEST)
	$(BIN)/python -m tests.servers $(PYTEST) -m database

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

.venv/has-neural: pyproject.toml constraints.txt | $(BIN)/pip
	exec $(INSTALL) '.[heic,neural]'
	@touch $@

.venv/has-tools: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev,heic,neural,s3]'
	@touch $@ .venv/has-beholder .venv/has-neural
