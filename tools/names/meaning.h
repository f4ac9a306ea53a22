/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the module's types shows a C type's values as what they mean. Needs libbpf. */
#ifndef TT_MEANING_H
#define TT_MEANING_H

#include "names/btf.h"

/**
 * struct bare - a type without its typedefs and qualifiers
 * @type: what remains; void is of kind BTF_KIND_UNKN
 * @name: the name of @type
 * @is_float: it is a floating-point type, which some BTF passes off as an integer
 * @is_const: it was const
 * @is_user: it was __user, which only a kernel that clang has built records
 * @is_percpu: likewise, it was __percpu
 * @was_typedef: it had another name, such as u8
 */
struct bare {
	const struct btf_type *type;
	const char *name;
	bool is_float;
	bool is_const;
	bool is_user;
	bool is_percpu;
	bool was_typedef;
};

struct bare bare_type(const struct btf *btf, u32 id);

/**
 * struct object - a parameter, a result or a member
 * @proto: of the function that it is reached from
 * @path: how it is reached
 * @name: the last name in @path
 * @id: its type
 * @is_result: it is the function's whole result, and no struct around a value
 * @next: the parameter after it, if it is a parameter; else NULL
 */
struct object {
	const struct prototype *proto;
	const char *path;
	const char *name;
	u32 id;
	bool is_result;
	const struct btf_param *next;
};

/* @wanted is the user's type, or NULL. Returns NULL, or why no type would be right. */
char *meaning_of(const struct object *o, const char *wanted, const char **type);

#endif
