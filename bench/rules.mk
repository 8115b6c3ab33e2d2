# Benchmarks. docs/performance.md explains the settings.

PYTHON ?= python3
# LIBEV=prefix names an installed libev.
LIBEV ?= $(BUILD)/libev

BENCH := $(BUILD)/bench
BENCH_HARNESS := bench/workloads/harness.c $(wildcard bench/workloads/*.h)
BENCH_COMPILE = mkdir -p $(@D) && $(COMPILE) -Wno-unused-parameter -o $@ $(filter %.c,$^)

# Built once: the driver picks the library for each run.
$(BENCH)/workloads: $(filter-out %/load.c,$(wildcard bench/workloads/*.c)) $(BENCH_HARNESS) \
		$(HEADERS) | $(SHARED)
	$(BENCH_COMPILE) -DLIBRARY_SYMBOL='"uv_run"' $(SHARED) -ldl

$(BENCH)/load: bench/workloads/load.c $(BENCH_HARNESS)
	$(BENCH_COMPILE) -DLIBRARY_SYMBOL='"uv_run"' -ldl

# libev's macros pun types.
$(BENCH)/libev: bench/workloads/timer.c $(BENCH_HARNESS) $(LIBEV)/include/ev.h
	$(BENCH_COMPILE) -DLIBRARY_SYMBOL='"ev_run"' -DON_LIBEV -fno-strict-aliasing \
		-I$(LIBEV)/include -L$(LIBEV)/lib -Wl,-rpath,$(abspath $(LIBEV))/lib -lev -ldl

$(BUILD)/libev/include/ev.h:
	$(CONDA) create --yes --quiet --prefix $(abspath $(BUILD)/libev) -c conda-forge libev=4.33

# Node.js is a large download, so it is fetched only when one of its workloads may run.
BENCH_NEEDS := $(SHARED) $(BENCH)/workloads $(BENCH)/load \
	$(if $(filter n%,$(or $(ONLY),node)),$(APPS)/bin/node)
BENCH_DRIVER = $(PYTHON) -B -m bench.driver $(ONLY) --programs $(BENCH) --node $(APPS)/bin/node \
	--uvrs $(SHARED)

.PHONY: bench bench-smoke

bench: $(BENCH_NEEDS) $(BENCH)/libev $(REFERENCE_LIB) ## Time uvrs beside libuv (ONLY=timer SIZES=usual)
	@$(BENCH_DRIVER) --libuv $(REFERENCE_LIB) --report $(BUILD) \
		$(if $(SIZES),--sizes $(SIZES)) $(if $(ROUNDS),--rounds $(ROUNDS)) \
		$(if $(filter-out 0,$(PIN)),--pin) $(if $(filter-out 0,$(PUBLISH)),--publish docs)

bench-smoke: $(BENCH_NEEDS) ## Run each benchmark once, briefly, and check its result
	@$(BENCH_DRIVER) --smoke
