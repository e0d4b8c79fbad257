PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test test-lowest lint export study study-tables bench docs test-docs

run: .venv/installed  ## The main job: eleven methods, auto and random on robo
	$(BIN)/python -m dal_wild.cli.notebook run_al.ipynb out.ipynb -p gamma 32 --no-progress-bar
	@echo "The result notebook is out.ipynb."

test: .venv/installed-dev  ## The tests, which also execute the notebooks
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

LOWEST := .venv-lowest
test-lowest: .venv/installed-dev  ## The tests, at the lowest versions that pyproject.toml allows
	$(BIN)/uv venv --quiet --seed --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps --no-annotate pyproject.toml \
		--output-file $(LOWEST)/lowest.txt
	grep -E '^(nbdev|execnb|fastcore)==' constraints.txt >>$(LOWEST)/lowest.txt  # these work only together
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/lowest.txt --editable '.[dev]'
	PATH=$(CURDIR)/$(LOWEST)/bin:$$PATH $(LOWEST)/bin/pytest --numprocesses 2 --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

export: .venv/installed-dev  ## Write dal_wild/ and the README from the notebooks
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export
	$(BIN)/python website/write_readme.py

study: .venv/installed  ## The whole grid of settings.ini, and its report
	$(BIN)/dal-wild report

study-tables: .venv/installed  ## The study on the twelve large tables, and its report
	$(BIN)/dal-wild report --settings tables.ini

bench: .venv/installed-dev  ## Speed beside peers; run it on a quiet machine
	$(BIN)/python -m benchmarks.run

docs: .venv/installed-dev  ## The site, in _docs/
	@command -v quarto >/dev/null || { \
		echo "The site needs Quarto on PATH. Get it from https://quarto.org/docs/get-started/"; \
		echo "or run 'conda install -c conda-forge quarto' and activate that environment."; exit 1; }
	DAL_WILD_VERSION=$$($(BIN)/python -c 'import dal_wild; print(dal_wild.__version__)') \
		PYTHONPATH=$(CURDIR)/website $(BIN)/nbdev-docs --n-workers 1
	$(BIN)/python website/write_explorer.py _docs/analysis/explorer.js
	@echo "Open _docs/index.html. Search works when it is served: python -m http.server --bind 127.0.0.1 -d _docs"

test-docs: docs  ## The site, in Chromium with no network
	$(BIN)/pytest website --numprocesses 2

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/installed
