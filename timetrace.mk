# SPDX-License-Identifier: GPL-2.0
# For the Kbuild of a module that uses timetrace:
#
#	include timetrace.mk
#
# make finds this file by itself in /usr/include and /usr/local/include. It works from a built
# checkout too. With TIMETRACE_DISABLE=1 the module gets no trace code and needs no symbols.

timetrace-here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

ifdef CONFIG_TIMETRACE
# The kernel has its own, and its own Module.symvers lists it.
timetrace-headers := $(srctree)/include/linux/timetrace
else ifneq ($(wildcard $(timetrace-here)/timetrace.h),)
# A checkout holds the symbols of the kernel that it was last built for.
timetrace-headers := $(timetrace-here)
timetrace-symbols := $(shell grep -qsF 'vermagic=$(KERNELRELEASE) ' $(timetrace-here)/timetrace.ko \
	&& ls $(timetrace-here)/Module.symvers)
timetrace-problem := $(timetrace-here) is not built for kernel $(KERNELRELEASE). \
	Run "make KDIR=$(abspath $(objtree))" there
else
# Recording is inline, so the module must have been built with the ring layout that the client
# will see. Both "make install" and DKMS keep that header beside each kernel's symbols.
timetrace-headers := $(timetrace-here)/timetrace
timetrace-builds := $(dir $(wildcard \
	$(abspath $(timetrace-here)/../lib/timetrace)/$(KERNELRELEASE)/Module.symvers \
	/var/lib/dkms/timetrace/*/$(KERNELRELEASE)/*/module/Module.symvers))
timetrace-symbols := $(firstword $(foreach build,$(timetrace-builds),$(shell \
	cmp -s $(build)writer.h $(timetrace-headers)/module/ring/writer.h \
	&& echo $(build)Module.symvers)))
timetrace-problem := $(if $(timetrace-builds),\
	the module for kernel $(KERNELRELEASE) is of another version than $(timetrace-headers),\
	the module is not installed for kernel $(KERNELRELEASE)). \
	Run "dkms autoinstall -k $(KERNELRELEASE)", \
	or "make install KDIR=$(abspath $(objtree))" in timetrace's source
endif

# Not ccflags-y, which the client may assign afterwards and which stops at its subdirectories.
subdir-ccflags-y += -I$(timetrace-headers)
subdir-ccflags-y += $(if $(filter-out 0 n,$(TIMETRACE_DISABLE)),-DTIMETRACE_DISABLE)
timetrace-off := $(filter -DTIMETRACE_DISABLE%,$(ccflags-y) $(subdir-ccflags-y) $(KCFLAGS))

# "make clean" reads no configuration, and must work whatever is missing.
ifeq ($(CONFIG_MODULES)$(CONFIG_TIMETRACE)$(timetrace-off),y)
ifeq ($(timetrace-symbols),)
$(error timetrace: $(strip $(timetrace-problem)))
endif
# Symbols that are read twice count as exported twice.
timetrace-symbols := $(filter-out $(KBUILD_EXTRA_SYMBOLS),$(timetrace-symbols))
ifeq ($(origin KBUILD_EXTRA_SYMBOLS),command line)
override KBUILD_EXTRA_SYMBOLS += $(timetrace-symbols)
else
KBUILD_EXTRA_SYMBOLS += $(timetrace-symbols)
endif
endif
