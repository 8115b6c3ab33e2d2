# The sweeps' scenarios again, on both libraries, with each system call refused in turn.

SANDBOXER := $(C_TESTS)/sandbox/run
SANDBOX_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard c-tests/sandbox/*.c) \
  $(filter-out %/sweep.c %/faults.c,$(wildcard c-tests/sweep/*.c)))

.PHONY: compat-sandbox

$(filter $(C_TESTS)/sandbox/%,$(SANDBOX_OBJECTS)): c-tests/sandbox/sandbox.h c-tests/sweep/scenario.h

$(C_TESTS)/sandbox/names.c:
	@mkdir -p $(@D)
	{ echo '#include <sys/syscall.h>'; echo 'const char* const syscall_names[1024] = {'; \
	  $(CC) -E -dM -include sys/syscall.h -x c /dev/null | \
	    sed -n 's/^#define SYS_\([a-z0-9_]*\) .*/[SYS_\1] = "\1",/p'; echo '};'; } > $@

$(SANDBOXER): $(SANDBOX_OBJECTS) $(C_TESTS)/sandbox/names.c $(C_HARNESS_OBJECTS) | $(SHARED)
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(SHARED)

compat: compat-sandbox

compat-sandbox: $(SANDBOXER) $(SHARED) $(REFERENCE_LIB) ## Refuse each system call (TEST=scenario)
	@LD_LIBRARY_PATH=$(abspath $(BUILD)) REFERENCE_FOLDER=$(abspath $(dir $(REFERENCE_LIB))) \
	  $(SANDBOXER) --library $(SHARED) --jobs 8 --timeout 120 $(TEST)
