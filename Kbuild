# SPDX-License-Identifier: GPL-2.0
ifneq ($(KBUILD_EXTMOD),)
CONFIG_TIMETRACE := m
endif

obj-$(CONFIG_TIMETRACE) += timetrace.o

timetrace-y := recorder.o catalog.o clock.o
timetrace-y += view.o merge.o format.o text.o reader.o proc.o command.o ctl.o
timetrace-y += dump.o save.o crash.o crash_mem.o

ifdef CONFIG_KPROBES
timetrace-y += site.o decode.o probes_glue.o
timetrace-y += probes.o probe.o probe_action.o probe_fetch.o probe_format.o probe_label.o
timetrace-y += probe_parse.o probe_parse_arg.o probe_parse_if.o probe_regs.o probe_scan.o probe_stack.o
timetrace-y += timediff.o measure.o bracket.o survey.o
else
timetrace-y += no_kprobes.o
endif

# An ftrace callback may record, so recording must not call back. Nor should a probe's handler, or
# reading, which runs for every event while the tracer is blind, and in a panic.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# timetrace.o is the whole module, so timetrace.c needs another object name.
# kbuild tells from the stem which module an object belongs to.
$(obj)/recorder.o: $(obj)/%.o: $(src)/timetrace.c FORCE
	$(call if_changed_rule,cc_o_c)
	$(call cmd,force_checksrc)
