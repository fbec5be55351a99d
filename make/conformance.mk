# The shared scenarios in Rust and C. Python and Go run them in their own suites.

CONFORMANCE := $(TARGET)/debug/conformance $(TARGET)/debug/aztoken-emulator

.PHONY: test-conformance test-conformance-rust test-conformance-c

test: test-conformance

test-conformance: test-conformance-rust test-conformance-c

test-conformance-rust: build
	$(CONFORMANCE)

test-conformance-c: c-test-library
	$(CC) $(C_TEST_FLAGS) tests/conformance/driver.c $(C_TEST_LIBRARY) -o $(C_TEST_DIR)/driver
	LD_LIBRARY_PATH=$(C_TEST_DIR) $(CONFORMANCE) $(C_TEST_DIR)/driver
