# The generated headers, and the checks that need nothing but them.

# Cargo for a crate in tools/: $(call tool,subcommand,folder)
tool = $(CARGO) $1 --quiet --locked --manifest-path tools/$2/Cargo.toml --target-dir target/tools

# Compilers for check-header-dialects, which CI sets to "gcc clang" and "g++ clang++".
DIALECT_CC ?= $(CC)
DIALECT_CXX ?=
DIALECT_FLAGS := -Wall -Wextra -Werror -pedantic -fsyntax-only -I$(INCLUDE) tools/header/dialects.c

.PHONY: headers check-headers check-header-dialects check-layout

headers: ## Generate include/ from the Rust source
	$(call tool,run,header) -- .

check-headers: ## Fail if `make headers` would change anything
	rm -rf $(BUILD)/headers
	$(call tool,run,header) -- $(BUILD)/headers
	diff -ru include $(BUILD)/headers/include
	diff -u src/layout/table.rs $(BUILD)/headers/src/layout/table.rs

check-header-dialects: ## Compile uv.h as C89 and C11, and as C++17 if DIALECT_CXX is set
	@set -ex; \
	for cc in $(DIALECT_CC); do \
	  $$cc -std=c89 -D_POSIX_C_SOURCE=200112L -Wstrict-prototypes $(DIALECT_FLAGS); \
	  $$cc -std=c11 -D_GNU_SOURCE $(DIALECT_FLAGS); \
	done; \
	for cxx in $(DIALECT_CXX); do $$cxx -std=c++17 -x c++ $(DIALECT_FLAGS); done

check-layout: ## Check that C and Rust lay out each struct alike
	$(CARGO) test --quiet --locked layout::
