/* SPDX-License-Identifier: GPL-2.0 */
/* What a line of /proc/timetrace_probes means, once it has been parsed. */
#ifndef _TT_PARSE_DEF_H
#define _TT_PARSE_DEF_H

#include <linux/bits.h>
#include <linux/types.h>

#include "common/schema.h"

/* The limits that docs/probes.md states. Lengths do not count a NUL. */
#define TT_PROBE_MAX		65536
#define TT_PROBE_MAX_ARGS	32
#define TT_PROBE_MAX_STRINGS	12
#define TT_PROBE_MAX_DEREFS	8
#define TT_PROBE_MAX_TERMS	16
#define TT_PROBE_MAX_ACTIVE	4096
#define TT_PROBE_MAX_STACK_SLOT	2048
#define TT_PROBE_NAME_LEN	127
#define TT_PROBE_ARG_NAME_LEN	32
#define TT_PROBE_SYMBOL_LEN	511
#define TT_PROBE_PATH_LEN	255
#define TT_PROBE_TEXTS_SIZE	256	/* the strings of a condition, with a NUL each */
#define TT_TRACEPOINT_MAX_PARAMETERS 12

/* Put in front of an argument's name if a hit has a field of that name. */
#define TT_ARG_PREFIX		"arg_"

/* The name of a $retval that is given none. */
#define TT_RESULT_NAME		"ret"

/* Nothing else checks that a place in a program is safe. */
#define TT_UPROBES_NEED_TT	"uprobes are not supported here; use tt record -p 'p:/PATH:SYMBOL'"

/* Where the fetching of an argument starts, and what its operand is then. */
enum tt_origin {
	TT_FROM_REGISTER,	/* an offset in struct pt_regs */
	TT_FROM_ARGUMENT,	/* a parameter of the function, counted from 0 */
	TT_FROM_STACK_SLOT,	/* a number of words above the stack pointer */
	TT_FROM_ADDRESS,	/* the address itself */
	TT_FROM_STACK_POINTER,
	TT_FROM_RETURN_VALUE,
	TT_FROM_COMM,
	TT_FROM_FIELDS,		/* the source fetches it, as one of $fields */
};

/* What a hit does to a value before it is compared and stored, so that no decoder has to. */
enum tt_conversion {
	TT_AS_IT_IS,
	TT_SWAP_BYTES,
	TT_TAKE_BITS,
	TT_SPELL_BYTES,		/* an array becomes a string of hexadecimal digits */
};

/**
 * struct tt_field - all that it takes to print an argument
 * @name: as a hit shows it
 * @style: an enum tt_style
 */
struct tt_field {
	char name[sizeof(TT_ARG_PREFIX) + TT_PROBE_ARG_NAME_LEN];
	u8 style;
};

/**
 * struct tt_arg - one argument
 * @field: how it prints
 * @size: bytes in an integer
 * @origin: an enum tt_origin
 * @nderefs: how many times memory is read; the last read gives the value
 * @conversion: an enum tt_conversion
 * @user: bit N is set if read N is of user memory
 * @width: the bits in a bitfield, or 0
 * @shift: the bits below that bitfield
 * @length: the bytes in the array that has a string, or 0 if only a NUL ends it
 * @operand: as @origin says
 * @offset: what is added to the address for each read, innermost first
 */
struct tt_arg {
	struct tt_field field;
	u8 size;
	u8 origin;
	u8 nderefs;
	u8 conversion;
	u8 user;
	u8 width;
	u8 shift;
	u16 length;
	u64 operand;
	s64 offset[TT_PROBE_MAX_DEREFS];
};

static inline bool tt_needs_registers(const struct tt_arg *arg)
{
	return arg->origin == TT_FROM_REGISTER || arg->origin == TT_FROM_STACK_SLOT ||
	       arg->origin == TT_FROM_STACK_POINTER;
}

/* What a term compares; lower numbers are the arguments. */
enum tt_term_subject {
	TT_TERM_PID = TT_PROBE_MAX_ARGS,
	TT_TERM_TGID,
	TT_TERM_CPU,
	TT_TERM_COMM,
	TT_TERM_DURATION,
};

/* An operator is the set of outcomes that make it true. */
#define TT_LESS		BIT(0)
#define TT_EQUAL	BIT(1)
#define TT_GREATER	BIT(2)
#define TT_MATCHES	BIT(3)	/* a string matches a glob */

/**
 * struct tt_term - one comparison of a condition
 * @number: what the subject is compared with; a duration is in ns, and a
 *	string is given by its offset in the definition's @texts
 * @least: the lowest value of an integer subject. Counting up from there puts
 *	the values of any type in their order, whether it has a sign, or only errors.
 * @subject: an argument's index, or an enum tt_term_subject
 * @outcomes: the operator
 * @is_string: both sides are strings, which are %TT_LESS when they differ
 * @ends_group: "||" or the end of the condition follows, and not "&&"
 */
struct tt_term {
	u64 number;
	s64 least;
	u8 subject;
	u8 outcomes;
	bool is_string;
	bool ends_group;
};

#define TT_DO_FREEZE		BIT(0)
#define TT_DO_FREEZE_AFTER	BIT(1)
#define TT_DO_STACK		BIT(2)
#define TT_DO_PRINTK		BIT(3)
#define TT_DO_DUMP		BIT(4)

enum tt_kind {
	TT_KIND_CODE,	/* p, r and f */
	TT_KIND_TRACEPOINT,
	TT_KIND_PROGRAM,	/* p and r on a function of a program or library */
};

/**
 * struct tt_in_file - what tt has found out about a function of a program
 * @fd: tt's descriptor of the file. By now its path may lead to another.
 * @offset: of the function's entry in that file
 * @trap_ps: what the kernel takes to bring about a hit there; 0 if that is not known
 * @inside_ps: the part of that which lies within a call's own duration
 */
struct tt_in_file {
	u64 fd;
	u64 offset;
	u64 trap_ps;
	u64 inside_ps;
};

enum tt_verb {
	TT_VERB_NONE,	/* a blank line or a comment */
	TT_VERB_ADD,
	TT_VERB_REMOVE,
};

/**
 * struct tt_def - a definition, or a removal
 * @verb: an enum tt_verb
 * @kind: an enum tt_kind
 * @is_return: a return probe
 * @is_nothrow: no exception passes through its function, which is a program's
 * @has_fields: its arguments are $fields, or $brief
 * @is_brief: they are $brief
 * @actions: TT_DO_* bits
 * @nargs: entries in @args
 * @nstrings: how many of them are strings
 * @nterms: entries in @terms; with none, every hit is recorded
 * @maxactive: calls that a return probe can follow at once, or 0 for the default
 * @offset: from @symbol; the address if @symbol is empty
 * @in_file: for a function of a program
 * @freeze_after: in ns
 * @terms: the condition
 * @name: in a removal, empty for any
 * @group: in a removal, empty for any
 * @symbol: "[MODULE:]SYMBOL", "[SYSTEM:]TRACEPOINT", or "PATH:SYMBOL", which is only shown
 * @texts: see &struct tt_term
 * @path: of the dump
 * @args: the arguments
 *
 * There are no pointers, and whatever is unused is zero. Two definitions thus
 * mean the same exactly if their first tt_def_size() bytes are the same.
 */
struct tt_def {
	u8 verb;
	u8 kind;
	bool is_return;
	bool is_nothrow;
	bool has_fields;
	bool is_brief;
	u8 actions;
	u8 nargs;
	u8 nstrings;
	u8 nterms;
	u16 maxactive;
	u64 offset;
	struct tt_in_file in_file;
	u64 freeze_after;
	struct tt_term terms[TT_PROBE_MAX_TERMS];
	char name[TT_PROBE_NAME_LEN + 1];
	char group[TT_PROBE_NAME_LEN + 1];
	char symbol[TT_PROBE_SYMBOL_LEN + 1];
	char texts[TT_PROBE_TEXTS_SIZE];
	char path[TT_PROBE_PATH_LEN + 1];
	struct tt_arg args[];
};

static inline size_t tt_def_size(unsigned int nargs)
{
	return sizeof(struct tt_def) + nargs * sizeof(struct tt_arg);
}

#endif /* _TT_PARSE_DEF_H */
