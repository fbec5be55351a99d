# The bare library, its C tests, and the agent that runs in QEMU.

FIRMWARE := $(TARGET)/firmware
FIRMWARE_TARGET := thumbv7em-none-eabihf
FIRMWARE_LIBRARY := $(TARGET)/$(FIRMWARE_TARGET)/firmware/libaztoken_bare.a
CORE_TARGETS := $(FIRMWARE_TARGET) thumbv6m-none-eabi riscv32imac-unknown-none-elf wasm32-unknown-unknown
BARE_TARGET ?= $(FIRMWARE_TARGET)
BARE_ARCHIVE := cargo rustc --locked -p aztoken-bare --profile firmware --features panic-handler --crate-type staticlib
# SHA-256 as a loop: unrolled, it would be the largest thing in the firmware.
BARE_FOR = --target $(1) --config 'target.$(1).rustflags=["--cfg", "sha2_backend_soft=\"compact\""]'
BARE_CFLAGS := -std=c11 -Wall -Wextra -Wpedantic -Werror -Ibindings/c/include
# Rust's own LLD. GNU ld keeps all constants of 4, 8, 16 or 32 bytes if one is used.
USE_LLD = -fuse-ld=lld -B$$(rustc --print target-libdir)/../bin/gcc-ld
# Adds the Rust targets that are missing.
ADD_TARGETS = for target in $(1); do \
	test -d "$$(rustc --print target-libdir --target $$target)" || rustup target add $$target; done

.PHONY: bare firmware firmware-elf cross test-bare lint-firmware

bare: ## Build libaztoken_bare.a for BARE_TARGET
	@$(call ADD_TARGETS,$(BARE_TARGET))
	$(BARE_ARCHIVE) $(call BARE_FOR,$(BARE_TARGET))

firmware-elf:
	$(MAKE) --no-print-directory bare BARE_TARGET=$(FIRMWARE_TARGET)
	@mkdir -p $(FIRMWARE)
	arm-none-eabi-gcc $(BARE_CFLAGS) -Os -g -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 \
		-ffreestanding -nostdlib -ffunction-sections -fdata-sections -Wl,--gc-sections,--icf=all $(USE_LLD) \
		-T examples/firmware/board.ld examples/firmware/*.c \
		$(FIRMWARE_LIBRARY) -o $(FIRMWARE)/agent.elf

firmware: firmware-elf ## Build the Cortex-M4 agent, run it in QEMU, and check its sizes
	cargo build $(WORKSPACE) --bin aztoken-emulator
	python3 -B examples/firmware/run.py $(FIRMWARE)/agent.elf $(FIRMWARE_LIBRARY) $(TARGET)/debug/aztoken-emulator

cross: ## Build the core and the bare library for every small target
	@$(call ADD_TARGETS,$(CORE_TARGETS))
	cargo build --locked -p aztoken-bare --profile firmware $(foreach it,$(CORE_TARGETS),$(call BARE_FOR,$(it)))

test: test-bare

test-bare:
	$(BARE_ARCHIVE)
	$(CC) $(BARE_CFLAGS) -g ffi/bare/tests/*.c $(FIRMWARE)/libaztoken_bare.a \
		-Wl,$(if $(filter Darwin,$(shell uname)),-dead_strip,--gc-sections) -o $(FIRMWARE)/bare-tests
	$(FIRMWARE)/bare-tests

lint: lint-firmware

lint-firmware: venv
	target/venv/bin/ruff format --no-cache --check examples/firmware
	target/venv/bin/ruff check --no-cache examples/firmware
	target/venv/bin/mypy --strict --cache-dir target/mypy examples/firmware/run.py
