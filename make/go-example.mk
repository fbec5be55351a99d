# The example controller, beside the emulator.

.PHONY: test-go-example

test: test-go-example

test-go-example: build
	cd examples/go && $(GO_ENV) CGO_ENABLED=0 $(GO_TEST) .
