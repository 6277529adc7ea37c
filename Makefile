PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test quick lint install browser has-gensim

demo: $(INSTALLED)  ## Start everything, run the DAGs on synthetic notes, show a colored note
	$(BIN)/msc demo
	@echo 'For the msc command in this shell: source $(BIN)/activate'

test: has-gensim lint browser  ## Every check, against real PostgreSQL, MinIO, Airflow, Kubernetes and Chromium
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

quick: has-gensim lint  ## The tests that need no service
	$(BIN)/pytest -m "not services and not airflow and not slow"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

browser: $(INSTALLED)
	@command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
		|| $(BIN)/playwright install chromium

has-gensim:
	@$(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON)) -c 'import sys; sys.version_info[:2] < (3, 14) or sys.exit( \
		"The tests need gensim, which has no wheel for Python 3.14. Remove .venv, and run: make test PYTHON=python3.13")'

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info[:2] <= (3, 14) or sys.exit( \
		"msc needs Python 3.11 to 3.14, and $(PYTHON) is %d.%d. Name another: make PYTHON=python3.13" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv, which takes a few minutes the first time."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[all,dev]'
	$(BIN)/python -c 'import msc_lib; msc_lib.load()'
	touch $@
