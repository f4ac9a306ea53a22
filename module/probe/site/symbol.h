/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's symbols, as far as a module can get at them. All of this may sleep. */
#ifndef _TT_PROBE_SYMBOL_H
#define _TT_PROBE_SYMBOL_H

#include <linux/kallsyms.h>

/* In place of a module's name: the kernel proper. */
#define TT_VMLINUX	"vmlinux"

/**
 * struct tt_symbol - the symbol that covers an address
 * @start: its address
 * @size: the distance to the next symbol
 * @module: its module's name, or NULL in the kernel proper
 * @name: its name; of several at one address, the one that the kernel prefers
 */
struct tt_symbol {
	unsigned long start;
	unsigned long size;
	const char *module;
	char name[KSYM_SYMBOL_LEN];
};

/* Returns false if no symbol covers @addr. */
bool tt_symbol_at(unsigned long addr, struct tt_symbol *symbol);

/* The address of the first symbol called @name, which may be "MODULE:NAME"; or 0. */
unsigned long tt_symbol_address(const char *name);

bool tt_is_kernel_text(unsigned long addr);

/*
 * Call @visit for each function of the kernel proper, or for those of the loaded
 * modules that start with @prefix, until it returns true. For modules it must not
 * sleep, and @module may name the only one to look at. Returns whether @visit
 * returned true. The kernel proper takes a twentieth of a second, and skips aliases.
 */
typedef bool tt_visit_t(const char *module, const char *name, unsigned long addr, void *data);
bool tt_for_kernel_functions(tt_visit_t *visit, void *data);
bool tt_for_module_functions(const char *module, const char *prefix, tt_visit_t *visit, void *data);

#endif /* _TT_PROBE_SYMBOL_H */
