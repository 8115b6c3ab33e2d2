EXAMPLES := $(addprefix $(BUILD)/examples/,timers pipe cluster framing)
WITH_EXAMPLES = LD_LIBRARY_PATH=$(abspath $(dir $(SHARED))) \
  PATH="$(abspath $(BUILD)/examples):$$PATH"

$(BUILD)/examples/timers: examples/timers.c
$(BUILD)/examples/pipe: examples/pipe.c
$(BUILD)/examples/cluster: $(wildcard examples/cluster/*.[ch])
$(BUILD)/examples/framing: examples/framing.c

$(EXAMPLES): examples/example.h $(HEADERS) | $(SHARED)
	@mkdir -p $(@D)
	$(COMPILE) -Wno-unused-parameter -o $@ $(filter %.c,$^) $(SHARED)

.PHONY: demo check-examples

demo: $(EXAMPLES) ## Run the examples
	@$(WITH_EXAMPLES) sh examples/demo.sh

check-examples: $(EXAMPLES) ## Run the examples and check what they do
	@$(WITH_EXAMPLES) sh examples/check.sh
