# The fault sweeps: scenarios on the C suite's harness, in a program of their own.

SWEEPER := $(C_TESTS)/sweep/run
SWEEP_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard c-tests/sweep/*.c))

.PHONY: check-sweeps check-sweep-imports

$(SWEEP_OBJECTS): $(wildcard c-tests/sweep/*.h)

$(SWEEPER): $(SWEEP_OBJECTS) $(C_HARNESS_OBJECTS) $(SHARED)
	$(COMPILE) $(LDFLAGS) -o $@ $^

check-sweeps: check-sweep-imports ## Fail each allocation and system call in turn (TEST=scenario)
	@LD_LIBRARY_PATH=$(abspath $(BUILD)) $(SWEEPER) --library $(SHARED) --timeout 300 $(TEST)

check-sweep-imports: $(SWEEPER)
	@{ nm --defined-only $(C_TESTS)/sweep/faults.o | cut -d ' ' -f 3; \
	  grep -v '^#' c-tests/sweep/unswept.txt | tr -s ' ' '\n'; } > $(C_TESTS)/sweep/known
	@if nm --dynamic --undefined-only $(SHARED) | sed -n 's/^ *U \([^@]*\).*/\1/p' | \
	  grep -vxFf $(C_TESTS)/sweep/known; then \
	  echo "Add the imports above to errors.h or unswept.txt in c-tests/sweep/."; exit 1; \
	fi
