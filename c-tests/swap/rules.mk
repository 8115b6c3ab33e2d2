.PHONY: check-swap

check: check-swap

check-swap: $(LAUNCHER) ## Swap uvrs into small programs that have libuv built in (TEST=name picks)
	@CC='$(CC)' c-tests/swap/run.sh $(LAUNCHER) $(BUILD) $(TEST)
