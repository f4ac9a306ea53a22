# SPDX-License-Identifier: GPL-2.0
# Builds tt. For a busybox target: make CC=powerpc64le-linux-gnu-gcc LDFLAGS=-static

CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/^.define TT_VERSION "\(.*\)"/\1/p' ../lib/version.h)

# The module's files that tt compiles too, with include/ in place of the kernel's headers.
SHARED := ../probe/parse/head.c ../probe/parse/scan.c $(wildcard ../output/decode/*.c)
SOURCES := $(sort $(wildcard *.c */*.c)) $(SHARED)
HEADERS := $(wildcard *.h */*.h include/*/*.h ../arch/*/*.h ../lib/*.h ../probe/parse/*.h ../ring/*.h \
	     ../output/*.h ../output/decode/*.h)

# Names need libbpf. It is used if a program for this target links with it, which a static one
# does only with the libraries that libbpf itself needs. "make LIBBPF=" builds without it.
links = $(shell out=$$(mktemp) && \
	echo 'int main(void) { return btf__type_cnt(btf__parse_split("", 0)) + BTF_KIND_ENUM64; }' | \
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -include bpf/btf.h -x c -o "$$out" - $(1) \
	2>/dev/null && echo $(1); rm -f "$$out")
LIBBPF := $(or $(call links,-lbpf),$(call links,-lbpf -lelf -lz),$(call links,-lbpf -lelf -lz -lzstd))

# One step with no objects, so that none is left over from another compiler.
tt: $(SOURCES) $(HEADERS) Makefile .tt.cmd
	$(COMMAND)
	$(if $(LIBBPF),,@echo "This tt has no libbpf, and so knows no names from BTF; libbpf-dev provides it.")

COMMAND = $(CC) -std=gnu11 -Wall -Wextra -Wshadow -Wno-unused-parameter -D_GNU_SOURCE -pthread \
	  -fno-strict-aliasing -iquote . -iquote .. -Iinclude $(if $(LIBBPF),-DHAVE_LIBBPF) \
	  -DTT_VERSION=\"$(VERSION)\" $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o tt $(SOURCES) $(LIBBPF)

# Another CC or LDFLAGS means another tt.
.tt.cmd: FORCE
	@echo '$(COMMAND)' | cmp -s - $@ || echo '$(COMMAND)' > $@

clean:
	rm -f tt .tt.cmd

.PHONY: clean FORCE
