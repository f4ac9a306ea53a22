# SPDX-License-Identifier: GPL-2.0
# The targets that use the lab; the Makefile includes this. See CONTRIBUTING.md.

LAB_TARGETS := demo test test-install test-debug soak bench lint
.PHONY: $(LAB_TARGETS)

ifeq ($(shell test/lab/need 2>/dev/null && echo yes),)

$(LAB_TARGETS):
	@test/lab/in-debian make $@ $(MAKEOVERRIDES)

else

JOBS ?= $(shell nproc)

# Debian's python3 is the one that sees Debian's modules.
PYTHON := PYTHONPATH=$(CURDIR)/test /usr/bin/python3
PYTEST = $(PYTHON) -m pytest --junit-xml=build/reports/$@.xml $(PYTESTFLAGS)
# Guests often wait, so one worker more than CPUs. Each runs up to two guests of 1 GiB.
PARALLEL = -n $$(($(JOBS) + 1)) --maxprocesses 8 --dist loadgroup
LAB := test/lab/lab
NEED := test/lab/need

# The lab itself installs QEMU and a compiler for each architecture that it is asked for.
PLOT_PACKAGES := python3 python3-numpy python3-matplotlib
TEST_PACKAGES := $(PLOT_PACKAGES) python3-pytest python3-pytest-xdist gcc libc6-dev clang \
	libclang-rt-dev spin e2fsprogs trace-cmd linux-perf chromium kmod libbpf-dev pahole \
	libkdumpfile-dev libdw-dev g++ groff-base pkgconf
INSTALL_PACKAGES := $(TEST_PACKAGES) git python3-setuptools python3-wheel python3-pip \
	python3-venv mmdebstrap uidmap rpm debhelper dh-dkms dh-python build-essential lintian nodejs
LINT_PACKAGES := $(PLOT_PACKAGES) perl sparse shellcheck flake8 mypy

DEBUG_KERNELS := x86_64-debug x86_64-builtin x86_64-tiny

demo:		## time a trap against a branch, in ppc64le and x86_64 guests
	@$(NEED) $(PLOT_PACKAGES)
	@$(LAB) prepare --product-only ppc64le-6.12 x86_64-6.12
	@$(PYTHON) examples/demo.py

test:		## run the native tests, then the guest tests on Debian's kernels
	@$(NEED) $(TEST_PACKAGES)
	@$(LAB) prepare
	$(PYTEST) $(PARALLEL)

test-install:	## test make install, pip, other Pythons, the packages and the JSON
	@$(NEED) $(INSTALL_PACKAGES)
	@command -v npm >/dev/null || $(NEED) npm
	@$(LAB) prepare --product-only x86_64-6.12
	$(PYTEST) $(PARALLEL) test/install

test-debug:	## build a kernel with KASAN and lockdep, and run the guest tests on it
	@$(NEED) $(TEST_PACKAGES)
	@$(LAB) prepare $(DEBUG_KERNELS)
	$(PYTEST) $(PARALLEL) -m in_guest $(DEBUG_KERNELS:%=--kernel %)

soak:		## run the long tests, which CI leaves out
	@$(NEED) $(INSTALL_PACKAGES)
	$(PYTEST) -s --kernel '*' --slow test/unit test/scripts test/guest test/install test/soak

bench:		## run each of bench/*.py, in guests and natively, and print its table
	@$(NEED) $(PLOT_PACKAGES) gcc libc6-dev
	@set -e; for bench in $(sort $(wildcard bench/*.py)); do \
		echo "== $$bench"; $(PYTHON) $$bench; echo; \
	done

lint:		## check the layers; run checkpatch, sparse, W=1, shellcheck, flake8 and mypy
	@$(NEED) $(LINT_PACKAGES)
	@$(PYTHON) test/lint.py $(CHECKS)

endif
