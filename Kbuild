# SPDX-License-Identifier: GPL-2.0
ifneq ($(KBUILD_EXTMOD),)
CONFIG_TIMETRACE := m
endif

tt-arch-$(CONFIG_X86_64) := arch/x86_64
tt-arch-$(CONFIG_PPC64) := arch/ppc64
tt-arch-$(CONFIG_ARM64) := arch/arm64

obj-$(CONFIG_TIMETRACE) += timetrace.o

timetrace-y := main.o proc.o probes_glue.o
timetrace-y += $(addprefix proc/, command.o ctl.o marker.o notes.o probes.o recording.o report.o)
timetrace-y += proc/stream.o proc/trace.o
timetrace-y += cost/shape.o cost/stand_in.o
timetrace-y += $(addprefix probe/, action.o condition.o fetch.o plan.o probe.o registry.o scope.o)
timetrace-y += probe/stack.o probe/source/source.o
timetrace-y += $(addprefix probe/parse/, arg.o comparison.o condition.o head.o parse.o scan.o type.o)
timetrace-y += $(addprefix output/, atlas.o crash.o crash_mem.o dump.o reader.o resize.o save.o)
timetrace-y += $(addprefix output/, pack.o stream.o tap.o text.o watch.o)
timetrace-y += $(addprefix output/decode/, decode.o format.o header.o hit.o)
timetrace-y += $(addprefix read/, bounds.o follower.o merge.o share.o snapshot.o)
timetrace-y += $(addprefix ring/, clock.o drain.o freeze.o rehearsal.o ring.o schema.o slow.o)
timetrace-y += ring/vacated.o
timetrace-y += arch/regs.o arch/unwind.o $(tt-arch-y)/regs.o lib/boot.o lib/budget.o lib/error.o

ifdef CONFIG_MODULES
timetrace-y += lib/modules.o
endif

ifdef CONFIG_KPROBES
timetrace-y += proc/measure.o $(addprefix cost/, bracket.o reply.o survey.o timediff.o)
timetrace-y += probe/source/kprobe.o $(tt-arch-y)/kprobe.o
timetrace-y += $(addprefix probe/site/, allowed.o blacklist.o detour.o index.o mechanism.o namesake.o)
timetrace-y += $(addprefix probe/site/, rule.o site.o symbol.o)
ifneq ($(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)$(CONFIG_DYNAMIC_FTRACE_WITH_REGS),)
timetrace-y += probe/source/function.o probe/source/entry.o
tt-has += -DTT_HAS_ENTRY_SOURCE
# An fprobe can keep data from a call's entry to its return from 6.5 on.
ifneq ($(and $(CONFIG_FPROBE),$(shell grep -s ret_ip $(srctree)/include/linux/fprobe.h)),)
timetrace-y += probe/source/return.o
tt-has += -DTT_HAS_RETURN_SOURCE
endif
endif
endif

ifdef CONFIG_TRACEPOINTS
timetrace-y += $(addprefix probe/source/, known.o syscalls.o tracepoint.o) lib/tracepoint.o
endif

# Includes are written from this directory down, which $(src) does not name on every kernel.
ccflags-y := -I$(dir $(lastword $(MAKEFILE_LIST))) -D'pr_fmt(fmt)="timetrace: " fmt'
ccflags-y += $(tt-has)
ccflags-y += $(if $(wildcard $(srctree)/include/linux/objpool.h),-DTT_HAS_OBJPOOL)
ccflags-y += $(shell grep -qs '^struct syscore {' $(srctree)/include/linux/syscore_ops.h && \
		     echo -DTT_HAS_STRUCT_SYSCORE)

# The module has no ftrace sites. An ftrace callback may record, so recording must not call back
# into ftrace; nor should a probe's handler, or the code that prints the trace in a panic.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# These handlers keep rows of a fixed length on the stack, and a canary would cost every hit.
CFLAGS_probe/source/known.o := -fno-stack-protector
CFLAGS_probe/source/tracepoint.o := -fno-stack-protector

# timetrace.o is the whole module, so timetrace.c needs another object name.
# kbuild tells from the stem which module an object belongs to.
$(obj)/main.o: $(obj)/%.o: $(src)/timetrace.c FORCE
	$(call if_changed_rule,cc_o_c)
	$(call cmd,force_checksrc)

# The native system calls, as SYSCALL(name), from the __NR_name that the kernel defines.
quiet_cmd_tt_syscalls = GEN     $@
      cmd_tt_syscalls = $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) -D__KERNEL__ -E -dM \
	-include asm/unistd.h -x c /dev/null | sed -nE 's/^.define __NR_([a-z0-9_]+) .*/SYSCALL(\1)/p' | \
	grep -vE '[(](ia32_|x32_|compat|seccomp_|syscalls|syscall_|arch_specific)' >$@

$(obj)/syscalls.inc: FORCE
	$(call if_changed,tt_syscalls)
$(obj)/probe/source/syscalls.o: $(obj)/syscalls.inc
CFLAGS_probe/source/syscalls.o := -I$(obj)
targets += syscalls.inc
