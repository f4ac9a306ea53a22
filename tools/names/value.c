// SPDX-License-Identifier: GPL-2.0
/* From a name such as file->f_inode->i_ino to the fetch and the type of its value. */
#ifdef HAVE_LIBBPF

#include <bpf/btf.h>
#include <string.h>

#include "names/abi.h"
#include "near.h"
#include "probe/parse/def.h"
#include "probe/parse/scan.h"

/**
 * struct place - where the part of a path that has been followed so far leads
 * @btf: has the types
 * @id: the type of what is there
 * @n: the N of the $argN that the path starts from, or 0 for $retval
 * @pointer: the fetch of the last pointer that was followed; NULL if the value is in a register
 * @derefs: how many pointers were followed
 * @is_user: that pointer is into user memory
 * @offset: in bytes, from that pointer or from the start of $argN
 */
struct place {
	const struct btf *btf;
	u32 id;
	unsigned int n;
	char *pointer;
	unsigned int derefs;
	bool is_user;
	unsigned int offset;
};

/**
 * struct bare - a type without its typedefs and qualifiers
 * @type: what remains; void is of kind BTF_KIND_UNKN
 * @name: the name of @type
 * @is_const: it was const
 * @is_user: it was __user, which only a kernel that clang has built records
 * @was_typedef: it had another name, such as u8
 */
struct bare {
	const struct btf_type *type;
	const char *name;
	bool is_const;
	bool is_user;
	bool was_typedef;
};

static struct bare strip(const struct btf *btf, u32 id)
{
	struct bare b = {};

	for (;; id = b.type->type) {
		b.type = btf__type_by_id(btf, id);
		b.name = btf__name_by_offset(btf, b.type->name_off);
		if (!btf_is_mod(b.type) && !btf_is_typedef(b.type))
			return b;
		b.is_const |= btf_is_const(b.type);
		b.is_user |= btf_is_type_tag(b.type) && !strcmp(b.name, "user");
		b.was_typedef |= btf_is_typedef(b.type);
	}
}

const char *prototype_parameter(const struct prototype *proto, unsigned int index)
{
	const struct btf_param *param = btf_params(proto->type) + proto->hidden + index;
	const char *name = btf__name_by_offset(proto->btf, param->name_off);

	return *name ? name : format("arg%u", index + 1);
}

static char *start_at(const struct prototype *proto, const char *name, struct place *at)
{
	struct near near = { .wanted = name };
	unsigned int i;

	if (!strcmp(name, "$retval")) {
		at->id = proto->type->type;
		if (proto->is_void)
			return format("it returns nothing");
		return abi_returns_word(proto) ? NULL : format("its result is not one word");
	}
	for (i = 0; i < proto->count; i++) {
		if (!strcmp(prototype_parameter(proto, i), name)) {
			at->id = btf_params(proto->type)[proto->hidden + i].type;
			return abi_place(proto, i, &at->n);
		}
	}
	if (!proto->count)
		return format("it has no parameter %s, and no other", name);
	for (i = 0; i < proto->count; i++)
		near_offer(&near, prototype_parameter(proto, i));
	return format("it has no parameter %s%s", name, near_hint(&near));
}

/* A struct in registers has its first bytes in the low bits; abi.c sees to that. */
static char *fetch_of(const struct place *at, char **fetch)
{
	if (at->pointer)
		*fetch = format("+%s%u(%s)", at->is_user ? "u" : "", at->offset, at->pointer);
	else if (at->offset % WORD_SIZE)
		return format("it is in the upper part of a register");
	else if (at->n)
		*fetch = format("$arg%u", at->n + at->offset / WORD_SIZE);
	else
		*fetch = format("$retval");
	return NULL;
}

/* Move from a pointer, or from a number that is taken for one, to what it points to. */
static char *follow(struct place *at)
{
	const struct btf_type *type = strip(at->btf, at->id).type;
	char *fetch, *why;

	if (at->derefs++ == TT_PROBE_MAX_DEREFS)
		return format("a probe follows at most %d pointers", TT_PROBE_MAX_DEREFS);
	why = fetch_of(at, &fetch);
	if (why)
		return why;
	free(at->pointer);
	at->pointer = fetch;
	at->offset = 0;
	at->id = btf_is_ptr(type) ? type->type : 0;
	at->is_user = strip(at->btf, at->id).is_user;
	return NULL;
}

/**
 * struct member - what a search for a member has found
 * @id: its type
 * @bit: its offset in bits
 * @width: its bits if it is a bitfield, or 0
 */
struct member {
	u32 id;
	u32 bit;
	u32 width;
};

/* Look in @type and its anonymous members. With @near, offer it the names that do not match. */
static bool find_member(const struct btf *btf, const struct btf_type *type, const char *wanted,
			struct member *found, struct near *near)
{
	const struct btf_member *m = btf_members(type);
	unsigned int i;

	for (i = 0; i < btf_vlen(type); i++, m++) {
		const char *name = btf__name_by_offset(btf, m->name_off);
		const struct btf_type *inner = strip(btf, m->type).type;

		if (!strcmp(name, wanted)) {
			*found = (struct member){ m->type, btf_member_bit_offset(type, i),
						  btf_member_bitfield_size(type, i) };
			return true;
		}
		if (*name && near)
			near_offer(near, name);
		if (!*name && btf_is_composite(inner) &&
		    find_member(btf, inner, wanted, found, near)) {
			found->bit += btf_member_bit_offset(type, i);
			return true;
		}
	}
	return false;
}

/* A module's BTF may only declare a struct that the kernel's defines. */
static struct bare definition_of(const struct btf *btf, struct bare b)
{
	int id;

	if (!btf_is_fwd(b.type))
		return b;
	id = btf__find_by_name_kind(btf, b.name, btf_kflag(b.type) ? BTF_KIND_UNION : BTF_KIND_STRUCT);
	return id > 0 ? strip(btf, id) : b;
}

/* @owner is the part of the path before the member @name, for messages. */
static char *enter(struct place *at, const char *owner, bool by_arrow, const char *name)
{
	struct bare b = strip(at->btf, at->id);
	struct near near = { .wanted = name };
	struct member member;
	char *why;

	if (by_arrow && btf_is_composite(b.type))
		return format("%s is not a pointer; write %s.%s", owner, owner, name);
	if (!by_arrow && btf_is_ptr(b.type))
		return format("%s is a pointer; write %s->%s", owner, owner, name);
	if (btf_is_ptr(b.type)) {
		why = follow(at);
		if (why)
			return why;
		b = definition_of(at->btf, strip(at->btf, at->id));
	}
	if (btf_is_fwd(b.type))
		return format("BTF does not have the members of struct %s", b.name);
	if (!btf_is_composite(b.type))
		return format("%s has no members", owner);

	if (!find_member(at->btf, b.type, name, &member, NULL)) {
		find_member(at->btf, b.type, name, &member, &near);
		return format("%s has no member %s%s", owner, name, near_hint(&near));
	}
	if (member.width)
		return format("%s is a bitfield, which a probe cannot fetch; it has %u bit%s, from bit %u of the byte at offset %u",
			      name, member.width, plural(member.width), member.bit % 8,
			      at->offset + member.bit / 8);
	at->id = member.id;
	at->offset += member.bit / 8;
	return NULL;
}

static char *walk(const struct prototype *proto, const char *path, struct place *at)
{
	const char *next = path + strcspn(path, "-.");
	char *name = format("%.*s", (int)(next - path), path);
	char *why = start_at(proto, name, at);

	while (!why && *next) {
		char *owner = format("%.*s", (int)(next - path), path);
		bool by_arrow = *next == '-';

		next += by_arrow ? 2 : 1;
		free(name);
		name = format("%.*s", (int)tt_name_length(next), next);
		next += strlen(name);
		why = enter(at, owner, by_arrow, name);
		free(owner);
	}
	free(name);
	return why;
}

/* A struct around a single value, such as atomic_t or kuid_t, stands for that value. */
static struct bare unwrap(struct place *at)
{
	struct bare b = strip(at->btf, at->id);

	while (btf_is_composite(b.type) && btf_vlen(b.type) == 1 &&
	       !btf_member_bitfield_size(b.type, 0)) {
		at->id = btf_members(b.type)->type;
		b = strip(at->btf, at->id);
	}
	return b;
}

/* File names are "const unsigned char *". Other unsigned chars, and u8, are bytes. */
static bool is_text(const struct btf *btf, struct bare b)
{
	struct bare element;

	if (!btf_is_ptr(b.type) && !btf_is_array(b.type))
		return false;
	element = strip(btf, btf_is_ptr(b.type) ? b.type->type : btf_array(b.type)->type);
	if (!btf_is_int(element.type))
		return false;
	return !strcmp(element.name, "char") ||
	       (!strcmp(element.name, "unsigned char") && element.is_const && !element.was_typedef);
}

enum notation { UNSIGNED, SIGNED, HEX, RESULT };

static const char *integer_type(enum notation notation, unsigned int size)
{
	static const char * const types[][4] = {
		[UNSIGNED] = { "u8", "u16", "u32", "u64" },
		[SIGNED] = { "s8", "s16", "s32", "s64" },
		[HEX] = { "x8", "x16", "x32", "x64" },
		[RESULT] = { "s8", "s16", "errno32", "errno64" },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(*types); i++) {
		if (size == 1U << i)
			return types[notation][i];
	}
	return NULL;
}

/* Returns NULL for what is no single value. A result is no string, since it may be an error. */
static const char *natural_type(const struct btf *btf, struct bare b, bool is_result)
{
	if (btf_is_ptr(b.type) && btf_is_func_proto(strip(btf, b.type->type).type))
		return "symbol";
	if (btf_is_ptr(b.type) && is_result)
		return "errptr";
	if (is_text(btf, b))
		return "string";
	if (btf_is_ptr(b.type))
		return "x64";
	if (btf_is_any_enum(b.type))
		return integer_type(btf_kflag(b.type) ? SIGNED : UNSIGNED, b.type->size);
	if (btf_is_composite(b.type))
		return integer_type(HEX, b.type->size);
	if (!btf_is_int(b.type))
		return NULL;
	if (!strcmp(b.name, "char"))
		return "char";
	if (!(btf_int_encoding(b.type) & BTF_INT_SIGNED))
		return integer_type(UNSIGNED, b.type->size);
	return integer_type(is_result ? RESULT : SIGNED, b.type->size);
}

static char *describe(struct place *at, const char *path, const char *type, struct value *value)
{
	struct bare b = unwrap(at);
	char *why;

	value->enumeration = btf_is_any_enum(b.type) ? b.type : NULL;
	value->type = type ?: natural_type(at->btf, b, !strcmp(path, "$retval"));
	if (!value->type && btf_is_composite(b.type))
		return format("%s is a whole struct; name one of its members", path);
	if (!value->type)
		return format("%s is no single value; with a type, such as %s:x64, a probe reads its start",
			      path, path);

	/* A string is named by its first byte. An array is there already. */
	if (strstr(value->type, "string") && !(btf_is_array(b.type) && at->pointer)) {
		why = follow(at);
		if (why)
			return why;
	}
	if (at->is_user && !strcmp(value->type, "string"))
		value->type = "ustring";
	return fetch_of(at, &value->fetch);
}

char *value_find(const struct prototype *proto, const char *path, const char *type,
		 struct value *value)
{
	struct place at = { .btf = proto->btf };
	char *why;

	*value = (struct value){};
	why = walk(proto, path, &at) ?: describe(&at, path, type, value);
	free(at.pointer);
	return why;
}

char *value_constant(const struct prototype *proto, const struct value *value, const char *name,
		     long long *number)
{
	const struct btf_type *type = value->enumeration;
	struct near near = { .wanted = name };
	unsigned int i;

	for (i = 0; i < btf_vlen(type); i++) {
		bool wide = btf_is_enum64(type);
		u32 offset = wide ? btf_enum64(type)[i].name_off : btf_enum(type)[i].name_off;
		const char *constant = btf__name_by_offset(proto->btf, offset);

		if (strcmp(constant, name)) {
			near_offer(&near, constant);
			continue;
		}
		if (wide)
			*number = btf_enum64_value(btf_enum64(type) + i);
		else if (btf_kflag(type))
			*number = btf_enum(type)[i].val;
		else
			*number = (u32)btf_enum(type)[i].val;
		return NULL;
	}
	return format("the enum has no constant %s%s", name, near_hint(&near));
}

#endif
