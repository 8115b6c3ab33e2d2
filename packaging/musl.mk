# Builds for musl on an x86-64 machine that has glibc, and tests there. Needs Debian's musl-tools.

MUSL := $(BUILD)/musl
MUSL_TARGET := x86_64-unknown-linux-musl

# The C suite compiles much sooner unoptimised.
MUSL_SETTINGS = BUILD=$(MUSL) CARGO_FOLDER=$(CARGO_FOLDER)/musl RUST_TARGET=$(MUSL_TARGET) \
  CC=$(abspath $(MUSL)/cc) CFLAGS=-g

INDEX_UNWIND_TABLES := -Wl,--eh-frame-hdr

# Adds what Alpine has and musl-gcc lacks: that flag, the kernel's headers, and a libgcc_s for the launcher.
# Debian's unwinder calls a function of glibc's, but only to print the backtrace of a panic.
$(MUSL)/cc:
	mkdir -p $(MUSL)/include
	ln -sf /usr/include/linux /usr/include/asm-generic /usr/include/x86_64-linux-gnu/asm $(MUSL)/include
	echo 'INPUT(-lgcc_eh) HIDDEN(_dl_find_object = 0);' > $(MUSL)/libgcc_s.so
	$(call write-compiler,musl-gcc -isystem "$$here/include" -L "$$here" $(INDEX_UNWIND_TABLES))

.PHONY: check-musl

check-musl: $(MUSL)/cc ## Build everything for musl, and run the swap's tests and the C suite on it
	+$(call with-rust-target,$(MUSL_TARGET),$(NO_STD)) \
	  $(MAKE) $(MUSL_SETTINGS) $(MUSL)/libuv.so.1 $(PRELOAD:$(BUILD)/%=$(MUSL)/%)
	+$(call with-rust-target,$(MUSL_TARGET),$(STD)) $(MAKE) $(MUSL_SETTINGS) $(MUSL)/uvrs
	CC=$(abspath $(MUSL)/cc) c-tests/swap/run.sh $(MUSL)/uvrs $(MUSL)
	$(MAKE) $(MUSL_SETTINGS) check-header-dialects check-c
