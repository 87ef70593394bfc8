PYTHON ?= $(shell command -v python3.15 || echo python3)
BIN := .venv/bin
IS_CURRENT := -c 'import sys; sys.exit(sys.version_info < (3, 15))'

.PHONY: demo run test lint always

demo: .venv/ready
	@$(BIN)/markov say -n 5

run: .venv/ready
	@$(BIN)/markov-bot

test: .venv/ready-dev
	$(BIN)/markov compile
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Replaces an environment that an older Python made.
.venv/pyvenv.cfg: always
	@$(BIN)/python $(IS_CURRENT) 2>/dev/null || { \
	  $(PYTHON) $(IS_CURRENT) || { echo "Ravenry needs Python 3.15. Install it, or run make PYTHON=/path/to/python."; exit 1; }; \
	  echo "Making .venv with $$($(PYTHON) -V)."; $(PYTHON) -m venv --clear .venv; }

.venv/ready: .venv/pyvenv.cfg pyproject.toml requirements.txt
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/ready-dev: .venv/ready requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@
