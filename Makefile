# Each folder keeps its own rules in a rules.mk. `make help` lists the targets.

BUILD := build
SHARED := $(BUILD)/libuv.so.1
STATIC := $(BUILD)/libuv.a

# libuv itself, to compare with: REFERENCE=prefix names an installed copy.
REFERENCE ?= $(BUILD)/reference
REFERENCE_LIB := $(REFERENCE)/lib/libuv.so.1

# Real programs that use libuv, for `make apps` and `make bench`.
APPS ?= $(BUILD)/apps

CARGO ?= cargo
CONDA ?= micromamba
CFLAGS ?= -O2 -g

# Programs carry no run path: LD_LIBRARY_PATH picks the library, so one binary tests both.
INCLUDE := include
HEADERS := $(wildcard $(INCLUDE)/uv.h $(INCLUDE)/uv/*.h)
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -pthread $(CFLAGS) -I$(INCLUDE)

.DELETE_ON_ERROR:
.PHONY: all check compat clean help

all: $(SHARED) $(STATIC) ## Build libuv.so.1 and libuv.a in build/

SOURCES := Cargo.toml Cargo.lock build.rs $(shell find src -name '*.rs')

$(BUILD)/libuv.so.1 $(BUILD)/libuv.a &: $(SOURCES)
	$(CARGO) build --release --locked
	mkdir -p $(BUILD)
	install -m 755 target/release/libuv.so $(BUILD)/libuv.so.1
	install -m 644 target/release/libuv.a $(BUILD)/libuv.a
	ln -sf libuv.so.1 $(BUILD)/libuv.so

$(BUILD)/reference/lib/libuv.so.1:
	$(CONDA) create --yes --quiet --prefix $(abspath $(BUILD)/reference) -c conda-forge libuv=1.52.1

-include $(wildcard */rules.mk c-tests/*/rules.mk)

clean: ## Remove everything that was built or installed in this folder
	rm -rf $(BUILD) target

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
