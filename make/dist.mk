# The files of a release, for x86-64 Linux, and a test that installs each outside the checkout.

DIST := $(abspath $(TARGET))/dist
DIST_WORK := $(abspath $(TARGET))/dist-work
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
CRATES := $(addprefix aztoken-,core keys settings engine access session) aztoken aztoken-cli
STATIC_TARGET := x86_64-unknown-linux-musl
STATIC_NAME := aztoken-$(VERSION)-x86_64-linux-musl
C_ARCHIVE_NAME := libaztoken-$(VERSION)-x86_64-linux-gnu
MUSL_COPYRIGHT ?= /usr/share/doc/musl/copyright
# The oldest glibc that Rust supports. Only the last link needs it, so the dependencies are shared.
OLD_GLIBC := $(DIST_WORK)/glibc
SYSROOT := $(OLD_GLIBC)/x86_64-conda-linux-gnu/sysroot
OLD_GLIBC_FLAGS := --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib64 -L$(SYSROOT)/usr/lib64
THIRD_PARTY = $(PYTHON) packaging/third_party.py
# maturin and the tests stage files under fixed names, so under `make -j` they take turns.
IN_TURN := flock $(abspath make/dist.mk)
MATURIN = cd bindings/python && $(IN_TURN) $(abspath $(VENV))/bin/maturin
DIST_PARTS := $(addprefix dist-,crates python go c static)
DIST_TESTS := $(addprefix test-dist-,crates git python go c static)

.PHONY: dist dist-empty $(DIST_PARTS) test-dist $(DIST_TESTS) test-aarch64 lint-dist

dist: $(DIST_PARTS) ## Write the crates, the wheel, the sdist, the Go modules, the C archive and the static command to target/dist
	cd $(DIST) && sha256sum -- *.crate *.whl *.tar.gz $$(find go-proxy -type f | sort) > SHA256SUMS

$(DIST_PARTS): dist-empty

dist-empty:
	rm -rf $(DIST) $(DIST_WORK)/stage
	@mkdir -p $(DIST) $(DIST_WORK)/stage

# test-dist-crates builds them, in place of Cargo's own verification.
dist-crates:
	cargo package --quiet --locked --allow-dirty --no-verify $(addprefix -p ,$(CRATES))
	cp $(CRATES:%=$(TARGET)/package/%-$(VERSION).crate) $(DIST)

# maturin refuses the tag if the library needs a newer symbol, or another library, than it allows.
dist-python: venv $(OLD_GLIBC)/installed
	@rm -f bindings/python/LICENSE-THIRD-PARTY
	$(MATURIN) sdist --out $(DIST)
	$(THIRD_PARTY) -p aztoken-uniffi --no-default-features --features ring \
		> bindings/python/LICENSE-THIRD-PARTY
	$(MATURIN) build --locked --release --compatibility manylinux2014 --auditwheel check --out $(DIST) \
		-- $(addprefix -Clink-arg=,$(OLD_GLIBC_FLAGS))
	@rm bindings/python/LICENSE-THIRD-PARTY

# The tests need a libgcc_s that loads there too.
$(OLD_GLIBC)/installed:
	$(call conda-environment,sysroot_linux-64=2.17 libgcc=16)

dist-go:
	go -C packaging/goproxy run . $(DIST)/go-proxy v$(VERSION) $(abspath bindings/go $(GO_ADAPTERS))

# $(call pack,STAGED_DIRECTORY) adds our licences, and leaves out who built it.
pack = cp LICENSE-MIT LICENSE-APACHE $1 && \
	tar --create --sort=name --owner=0 --group=0 --numeric-owner --mode=go=rX \
		--directory $(dir $1) $(notdir $1) | gzip --no-name > $(DIST)/$(notdir $1).tar.gz

dist-c: STAGE = $(DIST_WORK)/stage/$(C_ARCHIVE_NAME)
dist-c: build-release
	DESTDIR=$(STAGE) PREFIX=/ LIBDIR=lib bindings/c/install.sh $(TARGET)/release
	sed -i 's|^prefix=.*|prefix=$${pcfiledir}/../..|' $(STAGE)/lib/pkgconfig/aztoken.pc
	$(THIRD_PARTY) -p aztoken-cli -p aztoken-c > $(STAGE)/LICENSE-THIRD-PARTY
	$(call pack,$(STAGE))

dist-static: STAGE = $(DIST_WORK)/stage/$(STATIC_NAME)
dist-static:
	@$(call ADD_TARGETS,$(STATIC_TARGET))
	cargo build --locked --release -p aztoken-cli --target $(STATIC_TARGET)
	$(call check-size,../$(STATIC_TARGET)/release/aztoken,$(MAX_COMMAND_BYTES))
	install -D $(TARGET)/$(STATIC_TARGET)/release/aztoken $(STAGE)/aztoken
	$(THIRD_PARTY) -p aztoken-cli --target $(STATIC_TARGET) > $(STAGE)/LICENSE-THIRD-PARTY
	cp $(MUSL_COPYRIGHT) $(STAGE)/LICENSE-MUSL
	$(call pack,$(STAGE))

# What these build, they build unoptimised and in our target directory: their point is the packaging.
DIST_TEST_ENV = DIST=$(DIST) VERSION=$(VERSION) CARGO_TARGET_DIR=$(abspath $(TARGET)) \
	OLD_GLIBC=$(OLD_GLIBC) SYSROOT=$(SYSROOT) OLD_GLIBC_FLAGS='$(OLD_GLIBC_FLAGS)' \
	PATH="$$PATH:$(CMAKE_VENV)/bin"

test-dist: dist $(DIST_TESTS) ## Install each of those outside the checkout, and get a token with it
	cd $(DIST) && sha256sum --check --quiet SHA256SUMS

$(DIST_TESTS): test-dist-%: build
	$(DIST_TEST_ENV) $(ISOLATED) $(IN_TURN) $(TARGET)/debug/snippets tests/dist/$*.sh

test-dist-crates: dist-crates
test-dist-git: venv
test-dist-python: dist-python
test-dist-go: dist-go
test-dist-c: dist-c $(OLD_GLIBC)/installed
test-dist-static: dist-static
test-dist-static: private ISOLATED = PYTHONPATH=tests/bench $(PYTHON) -B tests/dist/with_name_servers.py

test-aarch64: build ## Cross-build the command and the C library, and get a token with each under QEMU
	@$(call ADD_TARGETS,aarch64-unknown-linux-gnu)
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
		cargo build --locked -p aztoken-cli -p aztoken-c --target aarch64-unknown-linux-gnu
	$(TARGET)/debug/snippets tests/dist/aarch64.sh

lint: lint-dist

lint-dist: venv
	$(VENV)/bin/ruff format --no-cache --check packaging tests/dist
	$(VENV)/bin/ruff check --no-cache packaging tests/dist
	MYPYPATH=tests/bench $(VENV)/bin/mypy --strict --cache-dir target/mypy packaging tests/dist
