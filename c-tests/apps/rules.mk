$(APPS)/bin/node:
	$(CONDA) create --yes --quiet --prefix $(abspath $(APPS)) -c conda-forge \
	  libuv=1.52.1 nodejs=26 nvim=0.12 cmake=4 uvloop=0.22 'python>=3.11'

# Unpacked, never installed, with the libraries that this machine lacks. libuv is not among them.
$(BIND)/usr/sbin/named:
	rm -rf $(BIND)/debs && mkdir -p $(BIND)/debs
	cd $(BIND)/debs && apt-get download bind9 bind9-libs $$( \
	  apt-get install --simulate --no-install-recommends bind9 | \
	  awk '/^Inst lib/ && !/^Inst libuv/ { print $$2 }')
	for deb in $(BIND)/debs/*.deb; do dpkg -x $$deb $(BIND) || exit; done

# This one has libuv 1.51.0 built in, so its version tells whether it was swapped.
OFFICIAL_NODE ?= $(BUILD)/official-node
OFFICIAL_NODE_PACKAGE = node-linux-$(if $(filter aarch64,$(shell uname -m)),arm64,x64)@22.24.0

$(BUILD)/official-node/bin/node:
	mkdir -p $(@D)
	cd $(@D)/.. && archive=$$(npm pack --silent $(OFFICIAL_NODE_PACKAGE)) && \
	  tar -xmf $$archive --strip-components=1 package/bin/node && rm $$archive

check-install: $(OFFICIAL_NODE)/bin/node

.PHONY: apps apps-linked apps-official

APPS_NEED := $(LAUNCHER) $(SHARED) $(PRELOAD) $(APPS)/bin/node $(BIND)/usr/sbin/named
EACH_SWITCH := -- --check --virtual-clock --faults=1 --trace=../trace.json
RUN_APPS = LAUNCHER=$(LAUNCHER) c-tests/apps/run.sh $(SHARED) $(APPS) $(BIND) $(TEST)

apps: apps-linked ## Run real programs, and then official Node.js (TEST=name picks)
	@$(MAKE) --no-print-directory apps-official

apps-linked: $(APPS_NEED) ## Run the programs that link libuv.so.1 (SWITCH=--check, for one)
	@SWITCH='$(SWITCH)' OFFICIAL_NODE= $(RUN_APPS)

apps-official: $(APPS_NEED) $(OFFICIAL_NODE)/bin/node ## Run official Node.js under each switch
	@status=0; for switch in $(or $(SWITCH),$(EACH_SWITCH)); do \
	  echo "official Node.js: uvrs $$switch"; \
	  SWITCH=$$switch OFFICIAL_NODE=$(OFFICIAL_NODE) $(RUN_APPS) || status=1; \
	done; exit $$status
