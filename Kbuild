# SPDX-License-Identifier: GPL-2.0
ifneq ($(KBUILD_EXTMOD),)
CONFIG_TIMETRACE := m
endif

obj-$(CONFIG_TIMETRACE) += timetrace.o
timetrace-y := recorder.o $(patsubst %.c,%.o,$(filter-out timetrace.c %.mod.c,$(notdir $(wildcard $(src)/*.c $(srctree)/$(src)/*.c))))

# An ftrace callback may record, so recording must not call back.
CFLAGS_REMOVE_recorder.o = $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_catalog.o = $(CC_FLAGS_FTRACE)

# timetrace.o is the whole module, so timetrace.c needs another object name.
$(obj)/recorder.o: $(src)/timetrace.c FORCE
	$(call if_changed_rule,cc_o_c)
	$(call cmd,force_checksrc)
