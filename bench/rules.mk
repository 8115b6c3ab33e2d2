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

# The real programs are a large download, so they are fetched only when they may run.
BENCH_NEEDS := $(SHARED) $(BENCH)/workloads $(BENCH)/load \
	$(if $(filter n% o% j%,$(or $(ONLY),jobs)),$(APPS)/bin/node) \
	$(if $(filter j%,$(or $(ONLY),jobs)),$(BIND)/usr/sbin/named)

# REFERENCE may also be the folder of another build of uvrs.
BENCH_REFERENCE := $(or $(wildcard $(REFERENCE)/libuv.so.1),$(REFERENCE_LIB))

BENCH_DRIVER = $(PYTHON) -B -m bench.driver $1 $(ONLY) --programs $(BENCH) --apps $(APPS) \
	--bind $(BIND) --uvrs $(SHARED)
BENCH_OPTIONS = --reference $(BENCH_REFERENCE) \
	$(if $(SIZES),--sizes $(SIZES)) $(if $(CONDITIONS),--conditions $(CONDITIONS)) \
	$(if $(filter-out 0,$(PIN)),--pin) $(if $(filter-out 0,$(PUBLISH)),--publish docs)

.PHONY: bench bench-report bench-smoke

bench: $(BENCH_NEEDS) $(BENCH)/libev $(BENCH_REFERENCE) ## Time uvrs beside libuv (ONLY=jobs ROUNDS=3)
	@$(call BENCH_DRIVER,run) $(BENCH_OPTIONS) $(if $(ROUNDS),--rounds $(ROUNDS))

bench-report: $(SHARED) $(BENCH)/workloads $(BENCH_REFERENCE) ## Show this build's results so far (PUBLISH=1)
	@$(call BENCH_DRIVER,report) $(BENCH_OPTIONS) $(if $(RESULTS),--results $(RESULTS))

bench-smoke: $(BENCH_NEEDS) ## Run each benchmark once, briefly, and check its result
	@$(call BENCH_DRIVER,smoke)
