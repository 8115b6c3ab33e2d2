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

.PHONY: apps

apps: $(SHARED) $(APPS)/bin/node $(BIND)/usr/sbin/named ## Run real programs (TEST=name picks)
	@c-tests/apps/run.sh $(SHARED) $(APPS) $(BIND) $(TEST)
