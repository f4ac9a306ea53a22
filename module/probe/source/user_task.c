// SPDX-License-Identifier: GPL-2.0
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "arch/regs.h"
#include "lib/compat.h"
#include "probe/fetch.h"
#include "probe/source/user_task.h"

u64 tt_unwinder_cache[BIT(TT_UNWINDER_BITS)];

bool tt_find_unwinder(struct mm_struct *mm)
{
	VMA_ITERATOR(vmi, mm, 0);
	struct vm_area_struct *vma;
	bool found = false;
	char name[16];

	mmap_read_lock(mm);
	for_each_vma(vmi, vma) {
		if (!vma->vm_file || !(vma->vm_flags & VM_EXEC))
			continue;
		snprintf(name, sizeof(name), "%pD", vma->vm_file);
		found |= strstarts(name, "libgcc_s") || strstarts(name, "libunwind.");
	}
	mmap_read_unlock(mm);
	return found;
}

/* The hook starts a page that belongs to no file. */
bool tt_returns_to_hook(struct pt_regs *regs)
{
	struct vm_area_struct *vma;
	unsigned long to;
	bool is_hook;

	if (!TT_ARCH_CALL_PUSHES)
		to = tt_arch_return_address(regs);
	else if (get_user(to, (unsigned long __user *)user_stack_pointer(regs)))
		return false;
	if (!PAGE_ALIGNED(to))
		return false;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, to);
	is_hook = vma && !vma->vm_file && vma->vm_start == to;
	mmap_read_unlock(current->mm);
	return is_hook;
}

/* Whatever keeps a handler waiting keeps the probe from being removed, and a server may never answer. */
static bool has_no_server(const struct vm_area_struct *vma)
{
	const struct super_block *sb = vma->vm_file ? file_inode(vma->vm_file)->i_sb : NULL;

	if (!sb || sb->s_magic == TMPFS_MAGIC || sb->s_magic == RAMFS_MAGIC)
		return true;
	return sb->s_type->fs_flags & FS_REQUIRES_DEV && !strstarts(sb->s_type->name, "fuse");
}

static void map_page(unsigned long address)
{
	struct vm_area_struct *vma;
	int missing;
	char byte;

	pagefault_disable();
	missing = get_user(byte, (const char __user *)address);
	pagefault_enable();
	/* With older headers, gcc drops an asm goto whose output is not used. */
	barrier_data(&byte);
	if (!missing)
		return;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, address);
	/* With these flags, a fault neither waits for userfaultfd nor lets go of the lock. */
	if (vma && (vma->vm_flags & (VM_READ | VM_IO | VM_PFNMAP)) == VM_READ && has_no_server(vma))
		handle_mm_fault(vma, address, FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_RETRY_NOWAIT, NULL);
	mmap_read_unlock(current->mm);
}

static void map_range(unsigned long address, size_t size)
{
	map_page(address);
	if (offset_in_page(address) + size > PAGE_SIZE)
		map_page(address + size - 1);
}

void tt_map_arguments(const struct tt_def *def, struct pt_regs *regs, const u64 *saved)
{
	struct tt_fetch fetch = { .def = def, .from = regs, .saved = saved };

	for (unsigned int i = 0; i < def->nargs; i++) {
		const struct tt_arg *arg = &def->args[i];
		const s64 *offset = arg->offset, *last = offset + arg->nderefs - 1;
		u64 word;

		if (!arg->nderefs)
			continue;
		for (word = tt_fetch_origin(&fetch, i); offset < last; offset++) {
			map_range(word + *offset, sizeof(word));
			if (copy_from_user_nofault(&word, u64_to_user_ptr(word + *offset), sizeof(word)))
				break;
		}
		if (offset == last)
			map_range(word + *last, arg->field.style != TT_AS_STRING ? arg->size :
						arg->length ?: TT_HIT_STRING_LEN + 1);
	}
}
