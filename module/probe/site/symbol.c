// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel exports no look-up by name, and no walk through its symbols. What
 * it does export is enough to make both: register_kprobe() looks a name up, and
 * sprint_symbol() tells where the next symbol starts.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lib/modules.h"
#include "probe/site/site.h"
#include "probe/site/symbol.h"

/* The padding in front of each function has a symbol too, which is not worth a look-up. */
#ifdef CONFIG_PREFIX_SYMBOLS
#define PADDING	CONFIG_FUNCTION_PADDING_BYTES
#else
#define PADDING	0
#endif

bool tt_symbol_at(unsigned long addr, struct tt_symbol *symbol)
{
	unsigned long offset;
	char *plus, *module;

	/* NAME+OFFSET/SIZE [MODULE] */
	sprint_symbol(symbol->name, addr);
	plus = strchr(symbol->name, '+');
	if (!plus || sscanf(plus, "+%lx/%lx", &offset, &symbol->size) != 2)
		return false;
	symbol->start = addr - offset;

	module = strchr(plus, '[');
	if (module)
		module[strcspn(module, " ]")] = '\0';
	symbol->module = module ? module + 1 : NULL;
	*plus = '\0';
	return true;
}

/*
 * A disabled kprobe touches no text, and gets its address even if it is then refused.
 * It is not at offset 0, from which ppc64 moves on to the nearest ftrace site.
 */
unsigned long tt_symbol_address(const char *name)
{
	struct kprobe kp = {
		.symbol_name = name,
		.offset = sizeof(kprobe_opcode_t),
		.flags = KPROBE_FLAG_DISABLED,
	};

	if (!register_kprobe(&kp))
		tt_site_unregister(&kp);
	return kp.addr ? (unsigned long)kp.addr - kp.offset : 0;
}

/*
 * Unless the kernel has symbols for its data too, it has none at _etext. The
 * bound is then not needed, for all the symbols that it has are in the text.
 */
static void find_text(unsigned long *start, unsigned long *end)
{
	static unsigned long stext, etext;

	if (!READ_ONCE(etext)) {
		WRITE_ONCE(stext, tt_symbol_address("_stext"));
		smp_store_release(&etext, tt_symbol_address("_etext") ?: ULONG_MAX); /* see below */
	}
	*end = smp_load_acquire(&etext); /* so that stext is set too */
	*start = READ_ONCE(stext);
}

bool tt_is_kernel_text(unsigned long addr)
{
	unsigned long start, end;

	find_text(&start, &end);
	return addr >= start && addr < end;
}

bool tt_for_kernel_functions(tt_visit_t *visit, void *data)
{
	struct tt_symbol *symbol = kmalloc(sizeof(*symbol), GFP_KERNEL | __GFP_NOFAIL);
	unsigned long addr, end;
	bool done = false;

	find_text(&addr, &end);
	while (!done && addr < end && tt_symbol_at(addr, symbol) && !symbol->module &&
	       symbol->start + symbol->size > addr) {
		done = visit(NULL, symbol->name, symbol->start, data);
		addr = symbol->start + symbol->size;
		addr += str_has_prefix(symbol->name, "__pfx_") ? 0 : PADDING;
		cond_resched();
	}
	kfree(symbol);
	return done;
}

#ifdef CONFIG_MODULES

static bool for_functions_of(struct module *mod, const char *prefix, tt_visit_t *visit, void *data)
{
	const struct mod_kallsyms *symbols = rcu_dereference_sched(mod->kallsyms);
	const Elf_Sym *symbol = symbols->symtab, *end = symbol + symbols->num_symtab;
	const char *strings = symbols->strtab;

	/* A glob comes here for each of its matches, so the loop is kept tight. */
	for (; symbol < end; symbol++) {
		const char *name = strings + symbol->st_name;
		size_t same = 0;

		while (name[same] == prefix[same] && prefix[same])
			same++;
		if (!prefix[same] && strchr("tTwW", symbols->typetab[symbol - symbols->symtab]) &&
		    visit(mod->name, name, kallsyms_symbol_value(symbol), data))
			return true;
	}
	return false;
}

bool tt_for_module_functions(const char *module, const char *prefix, tt_visit_t *visit, void *data)
{
	struct module *mod = NULL;
	bool done = false;

	rcu_read_lock_sched();
	while (!done && (mod = tt_next_module(mod)))
		done = (!module || !strcmp(mod->name, module)) &&
		       for_functions_of(mod, prefix, visit, data);
	rcu_read_unlock_sched();
	return done;
}

#else

bool tt_for_module_functions(const char *module, const char *prefix, tt_visit_t *visit, void *data)
{
	return false;
}

#endif
