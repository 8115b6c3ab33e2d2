SOAK := $(BUILD)/c-tests/soak
SOAK_SECONDS ?= 300

.PHONY: soak

$(SOAK): $(wildcard c-tests/soak/*.[ch]) $(HEADERS) | $(SHARED)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $(filter %.c,$^) $(SHARED)

soak: $(SOAK) $(SHARED) ## Run under heavy load for SOAK_SECONDS (300), watching for leaks
	LD_LIBRARY_PATH=$(abspath $(dir $(SHARED))) $< $(SOAK_SECONDS)
