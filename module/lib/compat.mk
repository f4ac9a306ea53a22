# SPDX-License-Identifier: GPL-2.0
# What this kernel has, as flags for compat.h and uprobes.h. A vendor's version number says nothing
# about that, so each feature is looked for in the kernel's headers.

tt-number = $(shell sed -n 's/^.define $(1) //p' $(objtree)/include/generated/uapi/linux/version.h 2>/dev/null)
tt-less = $(shell [ "$(1)" -lt $(2) ] 2>/dev/null && echo y)

# 393472 is 6.1. "make clean" has no configuration, and must work with any kernel.
ifneq ($(and $(CONFIG_MMU),$(call tt-less,$(call tt-number,LINUX_VERSION_CODE),393472)),)
ifneq ($(call tt-number,RHEL_MAJOR)$(call tt-less,$(call tt-number,RHEL_MINOR),4),9)
$(error timetrace needs Linux 6.1 or later, or RHEL 9.4 or later, and this is $(KERNELRELEASE))
endif
endif

# $(call tt-feature,NAME,PATTERN,HEADER) is -DTT_HAS_NAME if HEADER has PATTERN.
tt-feature = $(shell grep -qsE '$(2)' $(srctree)/include/linux/$(3) && echo -DTT_HAS_$(1))
tt-ppc64 := ../../arch/powerpc/include/asm

tt-features := \
	$(shell grep -qsw __tracepoint_console $(objtree)/Module.symvers && echo -DTT_HAS_CONSOLE_EXPORTED) \
	$(call tt-feature,FPROBE_DATA,ret_ip,fprobe.h) \
	$(call tt-feature,FPROBE_ON_GRAPH,struct ftrace_regs,fprobe.h) \
	$(call tt-feature,HEX_H,hex_to_bin,hex.h) \
	$(call tt-feature,HRTIMER_SETUP,void hrtimer_setup\b,hrtimer.h) \
	$(call tt-feature,MNT_IDMAP,file_mnt_idmap,fs.h) \
	$(call tt-feature,MODULE_MEMORY,MOD_TEXT,module.h) \
	$(call tt-feature,OBJPOOL,objpool,rethook.h) \
	$(call tt-feature,PPC64_INIT_NOP,ftrace_init_nop,$(tt-ppc64)/ftrace.h) \
	$(call tt-feature,PPC64_TEXT_PATCHING_H,patch_instruction,$(tt-ppc64)/text-patching.h) \
	$(call tt-feature,RENAME_PARENTS,struct dentry .old_parent;,fs.h) \
	$(call tt-feature,RENAME_TWO_IDMAPS,old_mnt_idmap,fs.h) \
	$(call tt-feature,RESERVE_MEM,reserve_mem_find_by_name,mm.h) \
	$(call tt-feature,RETHOOK_ADDRESS,typedef.*rethook_handler_t.*unsigned long,rethook.h) \
	$(call tt-feature,STRUCT_SYSCORE,^struct syscore [{],syscore_ops.h) \
	$(call tt-feature,UPROBE_HANDLES,uprobe_unregister_nosync,uprobes.h) \
	$(call tt-feature,UPROBE_SESSIONS,UPROBE_HANDLER_IGNORE,uprobes.h) \
	$(call tt-feature,VMCORE_INFO_H,vmcoreinfo_note,vmcore_info.h)
