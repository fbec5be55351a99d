# No modules of a crate import each other in a ring.

RING_FREE_SOURCES := core/src ffi/bare/src

.PHONY: lint-rings

lint: lint-rings

lint-rings: venv
	$(VENV)/bin/ruff format --no-cache --check tests/layers
	$(VENV)/bin/ruff check --no-cache tests/layers
	$(VENV)/bin/mypy --strict --cache-dir target/mypy tests/layers
	$(PYTHON) -B tests/layers/test_rings.py
	$(PYTHON) -B tests/layers/check_rings.py $(RING_FREE_SOURCES)
