# SPDX-License-Identifier: GPL-2.0
# Builds tt. For a busybox target: make CC=powerpc64le-linux-gnu-gcc LDFLAGS=-static

CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/^.define TT_VERSION "\(.*\)"/\1/p' ../common/version.h)

# What tt takes from common/, with include/ in place of the kernel's headers.
SHARED := $(addprefix ../common/parse/, comparison.c head.c scan.c type.c) \
	  $(wildcard ../common/decode/*.c ../common/read/*.c)
HEADERS := $(wildcard *.h */*.h include/*/*.h ../common/*.h ../common/*/*.h \
	   ../user/*.h ../module/arch/insn.h ../module/arch/*/regs.h)

# A library is used if a program for this target links with it, which a static one does only with
# the libraries that it needs in turn. "make LIBBPF= LIBKDUMPFILE= LIBDW=" builds without any.
links = $(shell out=$$(mktemp) && echo 'int main(void) { return $(2); }' | \
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -include $(1) -x c -o "$$out" - $(3) \
	2>/dev/null && echo $(3); rm -f "$$out")
BTF_CALL := btf__type_cnt(btf__parse_split("", 0)) + BTF_KIND_ENUM64
bpf = $(call links,bpf/btf.h,$(BTF_CALL),-lbpf $(1))
LIBBPF := $(or $(call bpf),$(call bpf,-lelf -lz),$(call bpf,-lelf -lz -lzstd))
DUMP_CALL := kdump_open_fd(kdump_new(), KDUMP_MMAP_NEVER)
LIBKDUMPFILE := $(call links,libkdumpfile/kdumpfile.h,$(DUMP_CALL),-lkdumpfile)
dw = $(call links,elfutils/libdw.h,!dwarf_getcfi(dwarf_begin(0, 0)),-ldw -lelf -lz $(1))
LIBDW := $(or $(call dw),$(call dw,-lzstd))

# The demangler is one object of C in GCC's static C++ library. Without it, names stay mangled.
DEMANGLE := -u __gcclibcxx_demangle_callback -lsupc++
LIBSUPCXX := $(if $(LIBDW),$(call links,stddef.h,0,$(DEMANGLE)))

# Without a library, an absent.c takes the place of the files that need it.
NEED_BPF := $(addprefix names/, abi.c btf.c meaning.c value.c)
NEED_KDUMPFILE := $(filter-out %/absent.c,$(wildcard recover/*.c))
NEED_DW := $(addprefix sample/, elf.c image.c rules.c) \
	   $(filter-out %/absent.c,$(wildcard program/*.c))
LEFT_OUT := $(if $(LIBBPF),names/absent.c,$(NEED_BPF)) \
	    $(if $(LIBKDUMPFILE),recover/absent.c,$(NEED_KDUMPFILE)) \
	    $(if $(LIBDW),sample/absent.c program/absent.c,$(NEED_DW))
SOURCES := $(sort $(filter-out $(LEFT_OUT),$(wildcard *.c */*.c))) $(SHARED)

# One step with no objects, so that none is left over from another compiler.
tt: $(SOURCES) $(HEADERS) help.inc Makefile .tt.cmd
	$(COMMAND)
	$(if $(LIBBPF),,@echo "This tt has no libbpf, and so knows no names from BTF; libbpf-dev provides it.")
	$(if $(LIBKDUMPFILE),,@echo "This tt has no libkdumpfile for tt recover; libkdumpfile-dev provides it.")
	$(if $(LIBDW),,@echo "This tt has no elfutils for the call chains and probes of programs; libdw-dev provides it.")
	$(if $(LIBDW),$(if $(LIBSUPCXX),,@echo "This tt cannot demangle the names of C++; g++ provides that."))

COMMAND = $(CC) -std=gnu11 -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers \
	  -D_GNU_SOURCE -pthread \
	  -fno-strict-aliasing -iquote . -iquote .. -Iinclude \
	  -DTT_VERSION=\"$(VERSION)\" $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o tt $(SOURCES) $(LIBBPF) \
	  $(LIBKDUMPFILE) $(LIBDW) $(LIBSUPCXX)

help.inc: ../docs/tt.md manual.awk
	awk -v to=help -f manual.awk $< >$@

# Another CC or LDFLAGS means another tt.
.tt.cmd: FORCE
	@echo '$(COMMAND)' | cmp -s - $@ || echo '$(COMMAND)' > $@

clean:
	rm -f tt help.inc .tt.cmd

.PHONY: clean FORCE
.DELETE_ON_ERROR:
