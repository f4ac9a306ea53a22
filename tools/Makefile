# SPDX-License-Identifier: GPL-2.0
# Builds tt. For a busybox target: make CC=powerpc64le-linux-gnu-gcc LDFLAGS=-static

CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/^.define TT_VERSION "\(.*\)"/\1/p' ../lib/version.h)

# The module's files that tt compiles too, with include/ in place of the kernel's headers.
SHARED := ../probe/parse/head.c ../probe/parse/scan.c
SOURCES := $(sort $(wildcard *.c */*.c)) $(SHARED)
HEADERS := $(wildcard *.h */*.h include/*/*.h ../*/*.h ../*/*/*.h)

# One step with no objects, so that none is left over from another compiler.
tt: $(SOURCES) $(HEADERS) Makefile .tt.cmd
	$(COMMAND)

COMMAND = $(CC) -std=gnu11 -Wall -Wextra -Wshadow -Wno-unused-parameter -D_GNU_SOURCE \
	  -iquote . -iquote .. -Iinclude \
	  -DTT_VERSION=\"$(VERSION)\" $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o tt $(SOURCES)

# Another CC or LDFLAGS means another tt.
.tt.cmd: FORCE
	@echo '$(COMMAND)' | cmp -s - $@ || echo '$(COMMAND)' > $@

clean:
	rm -f tt .tt.cmd

.PHONY: clean FORCE
