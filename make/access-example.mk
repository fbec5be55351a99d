# The example that hands an AKS namespace to a team.

.PHONY: test-access-example

test: test-access-example

test-access-example: build
	PATH="$(abspath $(TARGET))/debug:$$PATH" examples/access/run.sh
