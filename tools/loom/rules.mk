# The models in src/models/. With `--cfg loom`, the two crates here replace `core` and `libc`.

.PHONY: check-loom

# One at a time, because they share the library's statics.
check-loom: ## Explore the interleavings of the lock-free code (TEST=name picks models)
	RUSTFLAGS='--cfg loom' $(CARGO) test --lib --locked --no-default-features --profile loom --target-dir target/loom \
	  -- --test-threads=1 --nocapture models::$(TEST)
