# Builds against the oldest supported glibc, which conda-forge has, and tests on it.

MIN_GLIBC := 2.28
OLD_GLIBC := $(BUILD)/glibc-$(MIN_GLIBC)
OLD_GLIBC_PACKAGE := sysroot_linux-$(subst x86_,,$(MACHINE))=$(MIN_GLIBC)
OLD_SYSROOT := sysroot/$(MACHINE)-conda-linux-gnu/sysroot

# Unlike the machine's own, this one needs no newer glibc.
OLD_LIBGCC := $(BUILD)/libgcc/lib/libgcc_s.so.1

OLD_GLIBC_SETTINGS = BUILD=$(OLD_GLIBC) CARGO_FOLDER=$(CARGO_FOLDER)/glibc-$(MIN_GLIBC) \
  RUST_TARGET=$(TRIPLE) CC=$(OLD_GLIBC)/cc

# The compiler looks in its own folders before a sysroot's, and its libgcc_s needs a newer glibc.
OLD_GLIBC_FLAGS = --sysroot "$$here/$(OLD_SYSROOT)" -B "$$here/$(OLD_SYSROOT)/usr/lib64" \
  -L "$$here/$(OLD_SYSROOT)/usr/lib64" -Wl,--allow-shlib-undefined

$(OLD_GLIBC)/cc:
	$(CONDA) create --yes --quiet --prefix "$(abspath $(OLD_GLIBC)/sysroot)" -c conda-forge \
	  $(OLD_GLIBC_PACKAGE)
	$(call write-compiler,$(CC) $(OLD_GLIBC_FLAGS))

$(OLD_LIBGCC):
	$(CONDA) create --yes --quiet --no-deps --prefix "$(abspath $(BUILD)/libgcc)" -c conda-forge libgcc

.PHONY: check-old-glibc

check-old-glibc: dist $(OLD_LIBGCC) ## Use the archive on glibc 2.28's own loader and libraries
	@packaging/tests/old-glibc/run.sh $(BUILD)/$(DIST) $(OLD_GLIBC)/cc $(OLD_GLIBC)/$(OLD_SYSROOT) \
	  $(OLD_LIBGCC) $(TEST)
