# Each target installs what it needs, into a virtual environment in the checkout. See docs/development.md.
PYTHON ?= python3
VENV ?= .venv
# lowest-direct installs the oldest libraries that pyproject.toml allows.
RESOLUTION ?= highest

BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
# One file to a worker, and one thread to each, since the workers already fill the cores.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile --durations 10

.PHONY: demo test test-slow pytest lint benchmarks clean

demo: $(VENV)/installed
	$(BIN)/kinecue demo

test: lint pytest

pytest: $(VENV)/installed-for-tests
	@sh .ci/system-packages
	$(PYTEST) -m "not slow"

test-slow: $(VENV)/installed-for-tests
	@sh .ci/system-packages
	$(PYTEST) -m slow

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
