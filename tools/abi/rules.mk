# The comparison with libuv's own header and library. It needs libclang.
# For another architecture, set ABI_TARGET and a REFERENCE to match, and install its C headers.

ABI_TARGET ?= $(shell $(CC) -dumpmachine)

.PHONY: compat-abi compat-header compat-exports

compat-abi: compat-header compat-exports ## Compare our header and exports with libuv's

compat-header: $(REFERENCE_LIB)
	$(call tool,run,abi) -- $(ABI_TARGET) $(REFERENCE)/include $(INCLUDE)

compat-exports: $(REFERENCE_LIB) $(SHARED)
	tools/abi/exports.sh $(REFERENCE_LIB) $(SHARED)
