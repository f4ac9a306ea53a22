// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "sample/arch.h"
#include "sample/rules.h"

#define PLT_OPS		9
#define PLT_ENTRY	16

/* Compilers and the code for signals need no more than this. False for any other expression. */
static bool compile(struct rule *rule, const Dwarf_Op *op, size_t count, bool is_value)
{
	for (; count--; op++) {
		u64 base = op->number;

		switch (op->atom) {
		case DW_OP_call_frame_cfa:
			rule->base = USER_CFA;
			continue;
		case DW_OP_plus_uconst:
			rule->offset[rule->loads] += op->number;
			continue;
		case DW_OP_deref:
			if (++rule->loads == ARRAY_SIZE(rule->offset))
				return false;
			continue;
		case DW_OP_stack_value:
			is_value = true;
			continue;
		case DW_OP_regx:
			is_value = true;
			break;
		case DW_OP_bregx:
			rule->offset[0] = op->number2;
			break;
		case DW_OP_breg0 ... DW_OP_breg31:
			base = op->atom - DW_OP_breg0;
			rule->offset[0] = op->number;
			break;
		default:
			return false;
		}
		if (base >= USER_GENERAL || rule->loads)
			return false;
		rule->base = base;
	}
	rule->loads += !is_value;
	return rule->loads < ARRAY_SIZE(rule->offset);
}

static bool compile_cfa(struct rule *rule, Dwarf_Frame *frame, u64 address)
{
	Dwarf_Op *ops;
	size_t count;

	*rule = (struct rule){ USER_CFA };
	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return false;
	/* An entry of x86's procedure linkage table has pushed a word from some byte on. */
	if (count == PLT_OPS && ops[2].atom == DW_OP_lit15 && ops[5].atom == DW_OP_ge) {
		bool has_pushed = address % PLT_ENTRY >= (u8)(ops[4].atom - DW_OP_lit0);

		count = compile(rule, ops, 1, true);
		rule->offset[0] += has_pushed * sizeof(u64);
		return count;
	}
	return compile(rule, ops, count, true);
}

/* Returns how many rules there are, or 0 if the chain ends here. */
static size_t compile_all(struct rule *rules, Dwarf_Frame *frame, u64 address, bool *is_signal)
{
	int column = dwarf_frame_info(frame, NULL, NULL, is_signal);
	size_t done = 1;

	if (column < 0 || !compile_cfa(rules, frame, address))
		return 0;
	for (int reg = 0; reg <= USER_GENERAL; reg++) {
		bool is_return = reg == USER_GENERAL;
		Dwarf_Op room[3], *ops;
		size_t count;

		if (dwarf_frame_register(frame, is_return ? column : reg, room, &ops, &count))
			return 0;
		rules[done] = (struct rule){ is_return ? USER_RETURN : reg };
		if (count && compile(&rules[done], ops, count, false))
			done++;
		else if (is_return && ops)	/* NULL means that the register keeps its value */
			return 0;
	}
	return done;
}

struct place *rules_compile(Dwarf_Frame *frame, u64 address)
{
	struct rule rules[USER_REGS];
	bool is_signal = false;
	size_t count = frame ? compile_all(rules, frame, address, &is_signal) : 0;
	struct place *place = allocated(malloc(sizeof(*place) + count * sizeof(*rules)));

	*place = (struct place){ NULL, is_signal, count };
	memcpy(place->rules, rules, count * sizeof(*rules));
	return place;
}
