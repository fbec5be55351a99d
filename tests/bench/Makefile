ROOT := $(abspath ../..)
VENV := $(ROOT)/target/venv
PYTHON ?= python3
MANIFEST := --manifest-path rust/Cargo.toml

.PHONY: bench docs check lock

bench:
	$(PYTHON) run.py

docs:
	$(PYTHON) run.py --write-docs

check: $(VENV)/installed
	$(VENV)/bin/ruff format --no-cache --check .
	$(VENV)/bin/ruff check --no-cache .
	$(VENV)/bin/mypy --strict --cache-dir $(ROOT)/target/mypy run.py harness suites
	$(PYTHON) -m unittest --quiet test_harness
	cargo fmt $(MANIFEST) --check
	cargo clippy $(MANIFEST) --locked --target-dir $(ROOT)/target/bench -- -D warnings

# Needed after a change to the dependencies of aztoken, which this lock file repeats.
lock:
	cargo update $(MANIFEST) --workspace

$(VENV)/installed: $(ROOT)/requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@
