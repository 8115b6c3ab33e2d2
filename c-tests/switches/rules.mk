.PHONY: check-switches

# Under UVRS_CHECK the runner fails a test that draws a report, unless it is marked MISUSES.
# The limit lets a trace's descriptor lie above those that the tests count.
check-switches: $(C_TEST_RUNNER) ## Run the C suite under UVRS_CHECK and UVRS_TRACE
	@UVRS_CHECK=1 $(call run-c-tests,$(SHARED))
	@traces=$$(mktemp -d) && trap 'rm -rf "$$traces"' EXIT && ulimit -S -n 2048 && \
	  UVRS_TRACE=$$traces/%p.json $(call run-c-tests,$(SHARED))
	@c-tests/switches/thread-sanitizer.sh $(SHARED) $(COMPILE)
