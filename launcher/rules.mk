# The launcher, and the library that it preloads beside libuv.so.1.

LAUNCHER_SOURCES := Cargo.toml Cargo.lock $(shell find launcher loaded-objects process-tree -name '*.rs' -o -name Cargo.toml)

$(LAUNCHER): $(LAUNCHER_SOURCES) | $(SHARED) $(PRELOAD)
	$(CARGO_BUILD) --package uvrs-launcher
	install -m 755 $(CARGO_OUTPUT)/uvrs $@

# Cargo runs once for each, or the launcher's features would bring `std` into this one.
$(PRELOAD): $(LAUNCHER_SOURCES)
	$(CARGO_BUILD) --package uvrs-preload
	install -D -m 755 $(CARGO_OUTPUT)/libuvrs_preload.so $@

SCENES := $(BUILD)/launcher/scenes

$(SCENES): launcher/tests/scenes.c $(HEADERS) | $(SHARED)
	@mkdir -p $(@D)
	$(COMPILE) -Wno-unused-parameter -o $@ $< $(SHARED)

.PHONY: check-launcher
check: check-launcher
check-launcher: $(LAUNCHER) $(SCENES) ## Test the launcher as a parent, and its virtual clock (TEST=pattern)
	@UVRS=$(abspath $(LAUNCHER)) SCENES=$(abspath $(SCENES)) \
	  python3 -B -m unittest discover -s launcher/tests $(TEST:%=-k %)
