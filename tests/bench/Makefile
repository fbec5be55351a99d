ROOT := $(abspath ../..)
VENV := $(ROOT)/target/venv
PYTHON ?= python3
MANIFEST := --manifest-path rust/Cargo.toml

.PHONY: bench docs check lock venv

bench:
	$(PYTHON) run.py $(SUITES)

docs:
	$(PYTHON) run.py --write-docs $(SUITES)

check: venv
	$(VENV)/bin/ruff format --no-cache --check .
	$(VENV)/bin/ruff check --no-cache .
	$(VENV)/bin/mypy --strict --cache-dir $(ROOT)/target/mypy run.py harness suites broker
	$(VENV)/bin/mypy --strict --cache-dir $(ROOT)/target/mypy --ignore-missing-imports python
	$(PYTHON) -m unittest --quiet test_harness
	! gofmt -l go | grep .
	CGO_ENABLED=0 go vet -C go
	cargo fmt $(MANIFEST) --check
	cargo clippy $(MANIFEST) --locked --target-dir $(ROOT)/target/bench -- -D warnings

# Needed after a change to the dependencies of aztoken, which this lock file repeats.
lock:
	cargo update $(MANIFEST) --workspace

venv:
	$(MAKE) -C $(ROOT) venv
