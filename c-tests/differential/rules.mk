# The differential test plays SEEDS scenarios, starting at SEED.

DIFFERENTIAL := $(BUILD)/c-tests/differential
SEED ?= 1
SEEDS ?= 3000

.PHONY: compat-differential

$(DIFFERENTIAL): $(wildcard c-tests/differential/*.[ch]) $(HEADERS) | $(SHARED)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $(filter %.c,$^) $(SHARED)

compat: compat-differential

compat-differential: $(DIFFERENTIAL) $(SHARED) $(REFERENCE_LIB) ## Compare random scenarios with libuv
	@c-tests/differential/compare.sh $< $(abspath $(REFERENCE_LIB) $(SHARED)) $(SEED) $(SEEDS)
