PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and each would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-checked test-windows lint lint-js bench pictures site clean

demo: .venv/has-motes
	$(BIN)/motes render campfire -o campfire.mp4

test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

test-slow: .venv/has-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m slow

# Kernel functions check no index, unless they are compiled like this.
test-checked: .venv/has-test
	MOTES_CHECK_INDICES=1 MOTES_TEST_EFFECTS=4 $(BIN)/pytest -q -n auto --maxprocesses 4 \
		--dist worksteal tests/engine tests/geometry

test-windows: | $(BIN)/python
	bash tests/wine.sh $(ONLY)

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-js: node_modules
	npx biome ci --error-on-warnings --colors=off
	npx tsc
	npx tsc --project src/motes/app/studio

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ONLY)

pictures: .venv/has-test
	for script in docs/make/*.py; do $(BIN)/python $$script || exit 1; done

site: .venv/has-site
	$(BIN)/mkdocs build

clean:
	rm -rf build .venv .wine node_modules .mypy_cache .ruff_cache .pytest_cache .import_linter_cache campfire.mp4

node_modules: package.json
	npm install --silent --no-package-lock
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Without --no-compile, most of the install is spent compiling modules that are never imported.
.venv/has-motes: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[$*]'
	touch $@
