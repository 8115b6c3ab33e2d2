# What building for another architecture or C library takes.

TRIPLE = $(or $(RUST_TARGET),$(shell rustc --print host-tuple))
MACHINE := $(or $(firstword $(subst -, ,$(RUST_TARGET))),$(shell uname -m))

RUST_SOURCE := $(BUILD)/rust-src/lib/rustlib/src/rust/library

$(RUST_SOURCE):
	$(CONDA) create --yes --quiet --no-deps --prefix "$(abspath $(BUILD)/rust-src)" -c conda-forge \
	  rust-src=$(word 2,$(shell rustc --version))

# $(call with-rust-target,TRIPLE,CRATES) COMMAND
# Where rustup has not added the target, Cargo builds those crates from Rust's source.
with-rust-target = $(if $(wildcard $(shell rustc --print target-libdir --target $1)),, \
  $(MAKE) $(RUST_SOURCE) && RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=$2 \
  __CARGO_TESTS_ONLY_SRC_ROOT="$(abspath $(RUST_SOURCE))")

NO_STD := core,alloc
STD := std,panic_abort

# $(call write-compiler,COMMAND) makes the target a script, in which $here is its own folder.
# Cargo takes a linker only as one word.
write-compiler = printf '\#!/bin/sh\nhere=$$(dirname "$$0")\nexec %s "$$@"\n' '$1' > $@ && chmod +x $@
