# Each folder keeps its own rules in a rules.mk. `make help` lists the targets.

BUILD := build
SHARED := $(BUILD)/libuv.so.1
STATIC := $(BUILD)/libuv.a
LAUNCHER := $(BUILD)/uvrs
PRELOAD := $(BUILD)/uvrs-preload/libuvrs-preload.so

# libuv itself, to compare with: REFERENCE=prefix names an installed copy.
REFERENCE ?= $(BUILD)/reference
REFERENCE_LIB := $(REFERENCE)/lib/libuv.so.1

# Real programs that use libuv, for `make apps` and `make bench`.
APPS ?= $(BUILD)/apps
BIND ?= $(BUILD)/bind9

CARGO ?= cargo
CARGO_FOLDER := target
CONDA ?= micromamba
CFLAGS ?= -O2 -g

# To build for another machine, set RUST_TARGET to its triple and CC to its compiler.
CARGO_BUILD = $(CARGO) build --release --locked --target-dir $(CARGO_FOLDER) \
  $(if $(RUST_TARGET),--target $(RUST_TARGET) --config 'target.$(RUST_TARGET).linker="$(CC)"')
CARGO_OUTPUT = $(CARGO_FOLDER)/$(if $(RUST_TARGET),$(RUST_TARGET)/)release

# Programs carry no run path: LD_LIBRARY_PATH picks the library, so one binary tests both.
INCLUDE := include
HEADERS := $(wildcard $(INCLUDE)/uv.h $(INCLUDE)/uv/*.h)
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -pthread $(CFLAGS) -I$(INCLUDE)

.DELETE_ON_ERROR:
.PHONY: all check check-rust lint-rust compat clean help

all: $(SHARED) $(STATIC) $(LAUNCHER) ## Build libuv.so.1, libuv.a and the launcher in build/

SOURCES := Cargo.toml Cargo.lock build.rs $(shell find src loaded-objects process-tree -name '*.rs')

$(BUILD)/libuv.so.1 $(BUILD)/libuv.a &: $(SOURCES) packaging/finish-libraries.sh
	$(CARGO_BUILD)
	CC='$(CC)' packaging/finish-libraries.sh $(CARGO_OUTPUT) $(BUILD)

$(BUILD)/reference/lib/libuv.so.1:
	$(CONDA) create --yes --quiet --prefix $(abspath $(BUILD)/reference) -c conda-forge libuv=1.52.1

-include $(wildcard */rules.mk c-tests/*/rules.mk tools/*/rules.mk)

# The C suite runs after the rest, so that its totals end the output.
check: check-rust check-layout check-header-dialects check-examples check-exports ## Run the tests
	@$(MAKE) --no-print-directory check-c

check-rust: ## Run the Rust unit tests
	$(CARGO) test --quiet --locked -- --skip layout::
	$(CARGO) test --quiet --locked --package process-tree

lint-rust: ## Run rustfmt and clippy on every crate
	set -e; for manifest in $$(git ls-files '*Cargo.toml'); do \
	  $(CARGO) fmt --manifest-path $$manifest --check; \
	  $(CARGO) clippy --manifest-path $$manifest --target-dir target/lint --quiet --locked \
	    --all-targets -- --deny warnings; \
	done
	$(CARGO) clippy --no-default-features --target-dir target/lint --quiet --locked -- --deny warnings

compat: compat-abi compat-c ## Compare with libuv itself (REFERENCE=prefix, or from conda-forge)

clean: ## Remove everything that was built or installed in this folder
	rm -rf $(BUILD) target

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-22s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
