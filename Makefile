PYTHON ?= python$(shell cat .python-version)
PHOTO ?= examples/room.jpg

# The test environment is installed uncompiled, so only what is imported gets compiled, once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test clean

demo: .venv/installed
	.venv/bin/unshade decompose "$(PHOTO)" -o out

test: .venv-test/installed
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports
	OMP_NUM_THREADS=1 .venv-test/bin/pytest --numprocesses 2 --dist worksteal

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv-test/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-test
	.venv-test/bin/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@

clean:
	rm -rf .venv .venv-test
