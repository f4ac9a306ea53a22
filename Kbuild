# SPDX-License-Identifier: GPL-2.0
ifneq ($(KBUILD_EXTMOD),)
CONFIG_TIMETRACE := m
endif

obj-$(CONFIG_TIMETRACE) += timetrace.o

timetrace-y := recorder.o ring/schema.o ring/clock.o
timetrace-y += read/snapshot.o read/merge.o output/format.o output/text.o read/share.o proc.o proc/command.o proc/ctl.o
timetrace-y += output/dump.o output/save.o output/crash.o output/crash_mem.o

ifdef CONFIG_KPROBES
timetrace-y += probe/site/site.o arch/insn.o probes_glue.o
timetrace-y += probe/registry.o probe/probe.o probe/action.o probe/fetch.o output/decode.o probe/label.o
timetrace-y += probe/parse/parse.o probe/parse/head.o probe/parse/arg.o probe/parse/condition.o arch/regs.o probe/parse/scan.o probe/stack.o
timetrace-y += cost/timediff.o cost/measure.o cost/bracket.o cost/survey.o
else
timetrace-y += no_kprobes.o
endif

# Includes are written from this directory down, which $(src) does not name on every kernel.
ccflags-y := -I$(dir $(lastword $(MAKEFILE_LIST)))

# An ftrace callback may record, so recording must not call back. Nor should a probe's handler, or
# reading, which runs for every event while the tracer is blind, and in a panic.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# timetrace.o is the whole module, so timetrace.c needs another object name.
# kbuild tells from the stem which module an object belongs to.
$(obj)/recorder.o: $(obj)/%.o: $(src)/timetrace.c FORCE
	$(call if_changed_rule,cc_o_c)
	$(call cmd,force_checksrc)
