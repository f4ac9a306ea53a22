# SPDX-License-Identifier: GPL-2.0
ifneq ($(KBUILD_EXTMOD),)
CONFIG_TIMETRACE := m
endif

# $(src) does not name this directory on every kernel.
tt-top := $(dir $(lastword $(MAKEFILE_LIST)))
include $(tt-top)module/lib/compat.mk

tt-arch-$(CONFIG_X86_64) := arch/x86_64
tt-arch-$(CONFIG_PPC64) := arch/ppc64
tt-arch-$(CONFIG_ARM64) := arch/arm64

obj-$(CONFIG_TIMETRACE) += timetrace.o timetrace_return.o
timetrace_return-y := module/probe/trampoline.o

# What rules the trampoline out. Clang changes a function's parameters without renaming it. A live
# patch must see a task that is on its way into the function, and on ppc64 takes over any jump
# out of ftrace. ppc64's other kinds of ftrace site leave the registers otherwise.
tt-no-trampoline := $(CONFIG_CC_IS_CLANG)
ifdef CONFIG_X86_64
tt-no-trampoline += $(and $(CONFIG_LIVEPATCH),$(CONFIG_FRAME_POINTER))
else ifeq ($(CONFIG_MPROFILE_KERNEL)$(CONFIG_PPC64_ELF_ABI_V2),yy)
tt-no-trampoline += $(CONFIG_LIVEPATCH) $(CONFIG_ARCH_USING_PATCHABLE_FUNCTION_ENTRY)
tt-no-trampoline += $(CONFIG_PPC_KERNEL_PCREL) $(CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS)
else
tt-no-trampoline += y
endif

# The objects of module/, from the top layer down.
tt := $(addprefix proc/, claim command ctl drain grow marker noting private probes recording)
tt += $(addprefix proc/, report scope text trace)
tt += $(addprefix cost/, series stand_in)
tt += $(addprefix probe/, action condition fetch lookups plan pretest probe registry scope stack)
tt += probe/source/source
tt += $(addprefix crash/, atlas crash crash_mem lasting region resize salvage tap)
tt += $(addprefix output/, dump pack reader save stream symbols text)
tt += $(addprefix read/, bounds copy follower notes share trace)
tt += $(addprefix ring/, clock freeze quiesce rehearsal ring schema slow)
tt += arch/regs arch/unwind $(tt-arch-y)/regs lib/boot lib/budget lib/error

ifdef CONFIG_MODULES
tt += lib/modules
endif

ifdef CONFIG_KPROBES
tt += proc/measure $(addprefix cost/, round survey timediff)
tt += $(addprefix probe/site/, allowed blacklist detour mechanism namesake rule site symbol)
tt += probe/source/kprobe $(tt-arch-y)/kprobe
ifneq ($(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)$(CONFIG_DYNAMIC_FTRACE_WITH_REGS),)
tt += probe/source/function probe/source/entry
tt-has += -DTT_HAS_ENTRY_SOURCE
ifneq ($(and $(CONFIG_FPROBE),$(filter -DTT_HAS_FPROBE_DATA,$(tt-features))),)
tt += probe/source/return
tt-has += -DTT_HAS_RETURN_SOURCE
else
tt-no-trampoline += y
endif
ifeq ($(CONFIG_KRETPROBE_ON_RETHOOK)$(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)-$(CONFIG_ARM64),yy-)
tt += probe/site/callee probe/source/hook probe/source/under proc/under
tt-has += -DTT_HAS_HOOK
ifeq ($(strip $(tt-no-trampoline)),)
tt += probe/source/wrap
timetrace_return-y += module/$(tt-arch-y)/trampoline.o
tt-has += -DTT_HAS_TRAMPOLINE
endif
endif
endif
endif

ifdef CONFIG_UPROBES
tt += $(addprefix probe/source/, uprobe user_calls user_task)
endif

ifdef CONFIG_TRACEPOINTS
tt += $(addprefix probe/source/, brief delays known syscalls tracepoint) lib/tracepoint
endif

tt-common := $(addprefix parse/, arg comparison condition head parse scan type)
tt-common += $(addprefix decode/, decode format hit note)
tt-common += $(addprefix read/, guess merge parts snapshot)

timetrace-y := main.o proc.o probes_glue.o $(tt:%=module/%.o) $(tt-common:%=common/%.o)

# An include starts at this directory or at module/.
ccflags-y := -I$(tt-top)module -I$(tt-top) -D'pr_fmt(fmt)="timetrace: " fmt'
ccflags-y += $(tt-features) $(tt-has)
asflags-y := -I$(tt-top)module $(tt-has)

# The module has no ftrace sites. An ftrace callback may record, so recording must not call back
# into ftrace; nor should a probe's handler, or the code that prints the trace in a panic.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# These handlers keep rows of a fixed length on the stack, and a canary would cost every hit.
CFLAGS_probes_glue.o := -fno-stack-protector
CFLAGS_module/probe/source/brief.o := -fno-stack-protector
CFLAGS_module/probe/source/delays.o := -fno-stack-protector
CFLAGS_module/probe/source/known.o := -fno-stack-protector
CFLAGS_module/probe/source/tracepoint.o := -fno-stack-protector
CFLAGS_module/probe/source/under.o := -fno-stack-protector
CFLAGS_module/probe/source/wrap.o := -fno-stack-protector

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
$(obj)/module/probe/source/syscalls.o: $(obj)/syscalls.inc
CFLAGS_module/probe/source/syscalls.o := -I$(obj)
targets += syscalls.inc
