PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-windows lint bench pictures clean

demo: .venv/has-motes
	$(BIN)/motes render campfire -o campfire.mp4

test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

test-windows: | $(BIN)/python
	bash tests/wine.sh $(ONLY)

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ONLY)

pictures: .venv/has-test
	for script in docs/make/*.py; do $(BIN)/python $$script || exit 1; done

clean:
	rm -rf .venv .wine .mypy_cache .ruff_cache .pytest_cache .import_linter_cache campfire.mp4

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Without --no-compile, most of the install is spent compiling modules that are never imported.
.venv/has-motes: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[$*]'
	touch $@
