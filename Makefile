# SPDX-License-Identifier: GPL-2.0
# The entry points; "make help" lists them. What the module is made of is in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: modules bench-here clean help

modules:	## build timetrace.ko for the running kernel, or for KDIR=its build directory
	@test -e "$(KDIR)/Makefile" || { \
		echo "There are no kernel headers in $(KDIR). Set KDIR, or install them:"; \
		echo "  Debian, Ubuntu:  apt install linux-headers-$$(uname -r)"; \
		echo "  Fedora, RHEL:    dnf install kernel-devel-$$(uname -r)"; \
		exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

bench-here: modules	## run the in-kernel benchmarks in THIS machine's kernel
	KDIR="$(KDIR)" bench/here.sh

clean:		## remove what was built here; the lab's cache stays
	rm -rf build tools/tt tools/help.inc .pytest_cache
	find . -name .git -prune -o \( -name '*.o' -o -name '*.o.d' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name Module.symvers -o -name modules.order \
		-o -name syscalls.inc -o -name __pycache__ \) -prune -exec rm -rf {} +

help:		## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' $(MAKEFILE_LIST) | \
		awk -F '|' '{ printf "make %-14s %s\n", $$1, $$2 }'

include lab.mk install.mk
