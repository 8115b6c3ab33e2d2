# The launcher, and the library that it preloads beside libuv.so.1.

LAUNCHER_SOURCES := Cargo.toml Cargo.lock $(shell find launcher -name '*.rs' -o -name Cargo.toml)

$(LAUNCHER): $(LAUNCHER_SOURCES) | $(SHARED) $(PRELOAD)
	$(CARGO_BUILD) --package uvrs-launcher
	install -m 755 $(CARGO_OUTPUT)/uvrs $@

# Cargo runs once for each, or the launcher's features would bring `std` into this one.
$(PRELOAD): $(LAUNCHER_SOURCES)
	$(CARGO_BUILD) --package uvrs-preload
	install -D -m 755 $(CARGO_OUTPUT)/libuvrs_preload.so $@
