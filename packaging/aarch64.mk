# Cross-compiles for AArch64 and tests under qemu-user.
# Needs Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user.

AARCH64 := $(BUILD)/aarch64
AARCH64_TARGET := aarch64-unknown-linux-gnu
AARCH64_REFERENCE ?= $(AARCH64)/reference
AARCH64_EMULATOR ?= qemu-aarch64
AARCH64_SYSROOT ?= /usr/aarch64-linux-gnu

AARCH64_SETTINGS = BUILD=$(AARCH64) RUST_TARGET=$(AARCH64_TARGET) CC=aarch64-linux-gnu-gcc

$(AARCH64)/reference/lib/libuv.so.1:
	$(CONDA) create --yes --quiet --no-deps --prefix $(abspath $(AARCH64)/reference) \
	  --platform linux-aarch64 -c conda-forge libuv=1.52.1

.PHONY: check-aarch64

check-aarch64: $(AARCH64_REFERENCE)/lib/libuv.so.1 $(LAUNCHER) ## Compare the ABI and run the C suite on AArch64
	+$(call with-rust-target,$(AARCH64_TARGET),$(NO_STD)) \
	  $(MAKE) $(AARCH64_SETTINGS) $(AARCH64)/libuv.so.1 $(PRELOAD:$(BUILD)/%=$(AARCH64)/%)
	$(MAKE) $(AARCH64_SETTINGS) REFERENCE=$(AARCH64_REFERENCE) compat-abi
	QEMU_LD_PREFIX=$(AARCH64_SYSROOT) CC=aarch64-linux-gnu-gcc EMULATOR=$(AARCH64_EMULATOR) \
	  c-tests/swap/run.sh $(LAUNCHER) $(AARCH64)
	QEMU_LD_PREFIX=$(AARCH64_SYSROOT) $(MAKE) $(AARCH64_SETTINGS) EMULATOR=$(AARCH64_EMULATOR) check-c
