# Installing and packing. PREFIX and DESTDIR reach install.sh through the environment, so that no
# character in them needs quoting.

include packaging/cross.mk

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := uvrs-$(VERSION)-$(MACHINE)-linux
STAGE := $(BUILD)/$(DIST)

# Twice the 205,104 bytes of libuv 1.52.1, stripped.
SIZE_LIMIT := 410208

.PHONY: install uninstall dist pack check-size check-install

# Staged by a plain `make`, so that `sudo make install` writes nothing in the checkout.
all: $(STAGE)/install.sh

$(STAGE)/install.sh: $(SHARED) $(STATIC) $(LAUNCHER) $(PRELOAD) $(HEADERS) LICENSE \
		docs/installing.md $(wildcard packaging/*.sh packaging/*.in packaging/cmake/*)
	CC='$(CC)' packaging/stage.sh $(BUILD) $(STAGE)

install: $(STAGE)/install.sh ## Install in PREFIX (/opt/uvrs), under DESTDIR if that is set
	@$<

uninstall: ## Remove what `make install` put in PREFIX
	@packaging/install.sh --uninstall

IS_MUSL = $(filter %-musl,$(TRIPLE))
ARCHIVE = $(BUILD)/$(DIST)$(if $(IS_MUSL),-musl)

dist: ## Pack a binary archive and an npm package in build/, for glibc 2.28 or later or for musl
	$(if $(IS_MUSL),,$(MAKE) $(OLD_GLIBC)/cc &&) \
	  $(MAKE) $(if $(IS_MUSL),,$(OLD_GLIBC_SETTINGS)) ARCHIVE=$(ARCHIVE) pack

pack: $(STAGE)/install.sh ## The same with the machine's own C library, if that is old enough
	$(if $(IS_MUSL),,packaging/check-glibc-version.sh $(MIN_GLIBC) $(STAGE)/bin/uvrs \
	  $(STAGE)/lib/libuv.so.1 $(STAGE)/lib/uvrs-preload/libuvrs-preload.so)
	tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner \
	  --file $(ARCHIVE).tar.gz --directory $(BUILD) $(DIST)
	packaging/pack-npm.sh $(STAGE) $(VERSION) $(TRIPLE) $(ARCHIVE).tgz

check-size: $(STAGE)/install.sh ## Fail if the stripped library is over twice libuv's size
	@size=$$(wc -c < $(STAGE)/lib/libuv.so.1); \
	echo "libuv.so.1 is $$size bytes stripped; the limit is $(SIZE_LIMIT)"; \
	[ $$size -le $(SIZE_LIMIT) ]

check-install: $(APPS)/bin/node ## Install the last commit in every way, and use it as a new user would
	@packaging/tests/run.sh $(APPS) $(OFFICIAL_NODE) $(TEST)

include packaging/aarch64.mk packaging/glibc.mk packaging/musl.mk
