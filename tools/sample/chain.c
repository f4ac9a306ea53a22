// SPDX-License-Identifier: GPL-2.0
#include "common/decode/digits.h"
#include "sample/arch.h"
#include "sample/chain.h"
#include "sample/names.h"

#define CUT	";..."

/* Add a function's name; or if it @is_file, a file's and an offset. False if the chain is full. */
static bool add_frame(struct chain *chain, const char *name, bool is_file, u64 offset)
{
	char *to = chain->text + chain->len;
	size_t len = strlen(name);

	if (chain->is_cut)
		return false;
	chain->is_cut = chain->len + len + strlen(";+0x" CUT) + TT_MAX_DIGITS > CHAIN_MAX;
	if (chain->is_cut) {
		to = mempcpy(to, CUT, strlen(CUT));
	} else {
		*to++ = ';';
		to = mempcpy(to, name, len);
		if (is_file)
			to = tt_binary(mempcpy(to, "+0x", 3), offset, 4, "0123456789abcdef");
	}
	chain->len = to - chain->text;
	return !chain->is_cut;
}

static bool ends_with_frame(const struct chain *chain, const char *name)
{
	size_t len = strlen(name);

	return chain->len > len && chain->text[chain->len - len - 1] == ';' &&
	       !memcmp(chain->text + chain->len - len, name, len);
}

/*
 * @level is 0 for an instruction that was interrupted; at any other, @address is just past a
 * call. Returns the level of the next frame.
 */
static unsigned int add_kernel_frame(struct chain *chain, u64 address, unsigned int level,
				     u64 ticks, struct recording *module)
{
	const struct kernel_name *known = names_in_kernel(module, address - !!level);
	const char *name = ticks >= known->since ? known->name : NULL;

	if (CHAIN_HAS_LINK && level == 1 && name && ends_with_frame(chain, name))
		return level + 1;
	chain->kernel += add_frame(chain, name ?: "[kernel]", !name, known->address);
	chain->is_softirq |= known->is_softirq;
	chain->is_exec |= known->is_exec;
	return known->is_entry ? 0 : level + 1;
}

void chain_start(struct chain *chain, const struct perf_sample *sample, u64 ticks,
		 struct recording *module)
{
	unsigned int level = 0;

	memset(chain, 0, offsetof(struct chain, text));
	if ((sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		return;
	for (u64 i = 0; i < sample->depth; i++) {
		if (sample->chain[i] >= (u64)PERF_CONTEXT_MAX)
			level = 0;
		else if (sample->chain[i])
			level = add_kernel_frame(chain, sample->chain[i], level, ticks, module);
	}
	if (!chain->kernel)
		add_kernel_frame(chain, sample->pc, 0, ticks, module);
}

/* The @size bytes that a program had at @address, at the top of its stack. */
struct stack {
	u64 address;
	u64 size;
	const char *bytes;
};

/* Returns false, with *@value as it was, if that takes a word which the sample does not have. */
static bool follow(const struct rule *rule, const u64 *regs, const struct stack *stack, u64 *value)
{
	u64 word = regs[rule->base] + rule->offset[0];

	for (unsigned int i = 1; i <= rule->loads; i++) {
		u64 at = word - stack->address;

		if (at >= stack->size || stack->size - at < sizeof(word))
			return false;
		memcpy(&word, stack->bytes + at, sizeof(word));
		word += rule->offset[i];
	}
	*value = word;
	return true;
}

/* Turn @regs into the caller's. Only if @interrupted can the return address be in its register. */
static bool step(const struct place *place, u64 *regs, const struct stack *stack, bool interrupted)
{
	const struct rule *rules = place->rules;
	u64 values[USER_REGS], pc = regs[USER_PC], sp = regs[USER_SP];

	if (!place->count || !follow(rules, regs, stack, &regs[USER_CFA]) ||
	    regs[USER_CFA] < sp ||
	    (!interrupted && rules[place->count - 1].reg != USER_RETURN))
		return false;
	for (unsigned int i = 1; i < place->count; i++) {
		/* A register that was saved below the stack pointer has been restored already. */
		values[i] = regs[rules[i].reg];
		if (!follow(&rules[i], regs, stack, &values[i]) && rules[i].reg == USER_RETURN)
			return false;
	}
	regs[USER_SP] = regs[USER_CFA];
	for (unsigned int i = 1; i < place->count; i++)
		regs[rules[i].reg] = values[i];
	regs[USER_PC] = regs[USER_RETURN] & RETURN_BITS;
	return regs[USER_PC] != pc || regs[USER_SP] != sp;
}

static void unwind(struct chain *chain, const struct process *process, u64 *regs,
		   const struct stack *stack, bool is_native)
{
	bool interrupted = true;

	for (unsigned int level = 0; ; level++) {
		u64 address = regs[USER_PC] - !interrupted, offset;
		const struct mapping *mapping = process ? tasks_mapping(process, address) : NULL;
		const struct place *place = NULL;
		const char *name;

		/* Further out, an address that is not in any code is no frame, but a wrong turn. */
		if (!mapping) {
			if (!level && address)
				add_frame(chain, "[unknown]", true, address);
			return;
		}
		offset = address - mapping->start + mapping->offset;
		if (is_native && mapping->backing->image)
			place = image_place(mapping->backing->image, offset);
		name = place ? place->name : NULL;
		if (!add_frame(chain, name ?: mapping->backing->label, !name, offset) || !place ||
		    !step(place, regs, stack, interrupted))
			return;
		interrupted = place->is_signal;
	}
}

void chain_finish(struct chain *chain, const struct perf_sample *sample,
		  const struct process *process)
{
	static const u8 order[] = { PERF_REG_ORDER };
	const u64 *word = sample->chain + sample->depth;
	u64 abi = *word++, regs[USER_REGS] = {}, room;
	struct stack stack;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE || chain->is_exec)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		regs[order[i]] = *word++;
	room = *word++;
	stack = (struct stack){ regs[USER_SP], room ? word[room / sizeof(u64)] : 0, (char *)word };
	unwind(chain, process, regs, &stack, abi == PERF_SAMPLE_REGS_ABI_64);
}
