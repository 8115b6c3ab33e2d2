# The C suite: every c-tests/*.c and the harness, linked into one program.
# TEST="name prefix ..." picks tests, and TEST_FLAGS passes options to the runner (see its --help).

C_TESTS := $(BUILD)/c-tests
C_TEST_RUNNER := $(C_TESTS)/run
C_TEST_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard c-tests/*.c)))
C_HARNESS_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard c-tests/harness/*.c))
C_TEST_MODULES := $(patsubst %.c,$(BUILD)/%.so,$(wildcard c-tests/modules/*.c))

# $(call run-c-tests,library,options). An emulator needs the full path to show /proc/self/exe.
run-c-tests = LD_LIBRARY_PATH=$(abspath $(dir $1)) $(EMULATOR) "$(abspath $(C_TEST_RUNNER))" \
  --library $1 $2 $(if $(EMULATOR),--emulator $(EMULATOR)) $(TEST_FLAGS) $(TEST)

.PHONY: check-c compat-c check-exports

$(C_TESTS)/%.o: c-tests/%.c $(wildcard c-tests/*.h c-tests/harness/*.h) $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# Tests load these with dlopen, from beside the runner.
$(C_TESTS)/modules/%.so: c-tests/modules/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -shared -fPIC -o $@ $<

$(C_TEST_RUNNER): $(C_TEST_OBJECTS) $(C_HARNESS_OBJECTS) $(SHARED) | $(C_TEST_MODULES)
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LDLIBS)

check-c: $(C_TEST_RUNNER) ## Run the C suite (TEST=name or prefix picks tests)
	@$(call run-c-tests,$(SHARED))

compat-c: $(C_TEST_RUNNER) $(REFERENCE_LIB) ## Run the C suite on libuv itself
	@$(call run-c-tests,$(REFERENCE_LIB),--reference)

check-exports: $(C_TEST_OBJECTS) $(SHARED) ## Fail if no C test calls some exported function
	@nm --undefined-only --format=just-symbols $(C_TEST_OBJECTS) > $(C_TESTS)/called
	@nm --dynamic --defined-only --format=just-symbols $(SHARED) | grep '^uv_' > $(C_TESTS)/exported
	@if grep -vxFf $(C_TESTS)/called $(C_TESTS)/exported; then \
	  echo "No test in c-tests/ calls the functions above."; exit 1; \
	fi
