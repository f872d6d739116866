# Each target installs what it needs, into a virtual environment in the checkout. See docs/development.md.
PYTHON ?= python3
VENV ?= .venv
# lowest-direct installs the oldest libraries that pyproject.toml allows.
RESOLUTION ?= highest

BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python

.PHONY: demo test pytest lint benchmarks clean

demo: $(VENV)/installed
	$(BIN)/kinecue demo

test: lint pytest

# One file to a worker, and one thread to each, since the workers already fill the cores.
pytest: $(VENV)/installed-for-tests
	@sh .ci/system-packages
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile --durations 10

lint: $(VENV)/installed-for-tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

benchmarks: $(VENV)/installed-for-tests
	@sh .ci/system-packages
	$(BIN)/python -m benchmarks

clean:
	rm -rf $(VENV) .*_cache dist

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) --resolution $(RESOLUTION) --editable .
	@touch $@

$(VENV)/installed-for-tests: $(VENV)/installed
	$(INSTALL) --editable ".[test,test-capture]"
	$(INSTALL) --no-deps mediapipe pykinect-azure || echo "Without these bindings, their tests are skipped."
	@touch $@
