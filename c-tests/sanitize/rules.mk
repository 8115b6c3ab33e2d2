# The C suite on a shared library whose Rust code is instrumented, and checks its own arithmetic.
# RUSTC_BOOTSTRAP lets the stable compiler take -Z options, and naming the target keeps them from
# build scripts.

HOST_TARGET = $(shell rustc --print host-tuple)

# The C compiler's runtime serves for addresses. For threads it lacks calls that Rust emits.
LINK_address :=
LINK_thread = LDFLAGS=-fno-sanitize=thread LDLIBS='-rdynamic -Wl,--whole-archive \
  $(wildcard $(shell rustc --print target-libdir)/librustc-*_rt.tsan.a) -Wl,--no-whole-archive -lm'

# The suite asks for more memory than there is, and starts threads after a fork. Nothing is
# suppressed.
SANITIZER_OPTIONS := allocator_may_return_null=1:halt_on_error=1

# $(call sanitized,sanitizer) is a make that builds and runs with it.
sanitized = RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zsanitizer=$1 -Zexternal-clangrt \
  -Cunsafe-allow-abi-mismatch=sanitizer -Cdebug-assertions -Cforce-frame-pointers' \
  ASAN_OPTIONS=$(SANITIZER_OPTIONS):detect_leaks=1:detect_stack_use_after_return=1 \
  TSAN_OPTIONS=$(SANITIZER_OPTIONS):die_after_fork=0:atexit_sleep_ms=0 \
  $(MAKE) --no-print-directory BUILD=$(BUILD)/$1 CARGO_FOLDER=$(CARGO_FOLDER)/$1 \
  RUST_TARGET=$(HOST_TARGET) CFLAGS='-O1 -g -fsanitize=$1' $(LINK_$1) \
  TEST_FLAGS='--sanitizer $(TEST_FLAGS)'

.PHONY: sanitize sanitize-address sanitize-thread

sanitize: sanitize-address sanitize-thread ## Run the C suite under AddressSanitizer and ThreadSanitizer

sanitize-address sanitize-thread: sanitize-%:
	+@$(call sanitized,$*) $(BUILD)/$*/libuv.so.1
	@nm --dynamic $(BUILD)/$*/libuv.so.1 | grep -qE '__asan_report_load|__tsan_read' || \
	  { echo "The Rust code is not instrumented."; exit 1; }
	+@$(call sanitized,$*) check-c
