// SPDX-License-Identifier: GPL-2.0
/* From a name such as file->f_inode->i_ino to the fetch and the type of its value. */
#include <bpf/btf.h>

#include "common/parse/scan.h"
#include "names/abi.h"
#include "names/clauses.h"
#include "names/meaning.h"
#include "near.h"

/**
 * struct place - where the part of a path that has been followed so far leads
 * @btf: has the types
 * @path: that part, with "." and "->" as they should be
 * @mistake: the first of those that was not, or NULL
 * @id: the type of what is there
 * @next: if that is a parameter, the one after it; or NULL
 * @n: the N of the $argN that the path starts from, or 0 for $retval
 * @pointer: the fetch of the last pointer that was followed; NULL if the value is in a register
 * @derefs: how many pointers were followed
 * @is_user: that pointer is into user memory
 * @offset: in bytes, from that pointer or from the start of $argN
 * @bit: for a bitfield, the bits before it in that byte
 * @width: its bits, or 0 for what is no bitfield
 */
struct place {
	const struct btf *btf;
	char *path;
	char *mistake;
	u32 id;
	const struct btf_param *next;
	unsigned int n;
	const char *pointer;
	unsigned int derefs;
	bool is_user;
	unsigned int offset;
	unsigned int bit;
	unsigned int width;
};

const char *prototype_parameter(const struct prototype *proto, unsigned int index)
{
	const struct btf_param *param = btf_params(proto->type) + proto->hidden + index;
	const char *name = btf__name_by_offset(proto->btf, param->name_off);

	return *name ? name : draft("arg%u", index + 1);
}

static char *start_at(const struct prototype *proto, const char *name, struct place *at)
{
	struct near near = { .wanted = name };

	if (!strcmp(name, "$retval")) {
		at->id = proto->type->type;
		if (proto->is_void)
			return "it returns nothing";
		return abi_returns_word(proto) ? NULL : "its result is not one word";
	}
	for (unsigned int i = 0; i < proto->count; i++) {
		if (!strcmp(prototype_parameter(proto, i), name)) {
			const struct btf_param *param = btf_params(proto->type) + proto->hidden + i;

			at->id = param->type;
			at->next = i + 1 < proto->count ? param + 1 : NULL;
			return abi_place(proto, i, &at->n);
		}
	}
	if (!proto->count)
		return draft("it has no parameter %s, and no other", name);
	for (unsigned int i = 0; i < proto->count; i++)
		near_offer(&near, prototype_parameter(proto, i));
	return draft("it has no parameter %s%s", name, near_hint(&near));
}

/* A struct in registers has its first bytes in the low bits; abi.c sees to that. */
static char *fetch_of(const struct place *at, const char **fetch)
{
	if (at->pointer)
		*fetch = draft("+%s%u(%s)", at->is_user ? "u" : "", at->offset, at->pointer);
	else if (at->offset % WORD_SIZE)
		return "it is in the upper part of a register";
	else if (at->n)
		*fetch = draft("$arg%u", at->n + at->offset / WORD_SIZE);
	else
		*fetch = "$retval";
	return NULL;
}

/* Move from a pointer, or from a number that is taken for one, to what it points to. */
static char *follow(struct place *at)
{
	const struct btf_type *type = bare_type(at->btf, at->id).type;
	char *why;

	if (btf_is_ptr(type) && bare_type(at->btf, type->type).is_percpu)
		return draft("%s points to a value on each CPU, which a probe cannot find", at->path);
	if (at->derefs++ == TT_PROBE_MAX_DEREFS)
		return draft("a probe follows at most %d pointers", TT_PROBE_MAX_DEREFS);
	why = fetch_of(at, &at->pointer);
	if (why)
		return why;
	at->offset = 0;
	at->id = btf_is_ptr(type) ? type->type : 0;
	at->is_user = bare_type(at->btf, at->id).is_user;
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

	for (unsigned int i = 0; i < btf_vlen(type); i++, m++) {
		const char *name = btf__name_by_offset(btf, m->name_off);
		const struct btf_type *inner = bare_type(btf, m->type).type;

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
	return id > 0 ? bare_type(btf, id) : b;
}

static char *enter(struct place *at, bool by_arrow, const char *name)
{
	struct bare b = bare_type(at->btf, at->id);
	bool is_pointer = btf_is_ptr(b.type);
	struct near near = { .wanted = name };
	struct member member;
	char *why;

	if (by_arrow != is_pointer && (is_pointer || btf_is_composite(b.type)) && !at->mistake)
		at->mistake = draft("%s is %sa pointer", at->path, is_pointer ? "" : "not ");
	if (is_pointer) {
		why = follow(at);
		if (why)
			return why;
		b = definition_of(at->btf, bare_type(at->btf, at->id));
	}
	if (btf_is_fwd(b.type))
		return draft("BTF does not have the members of struct %s", b.name);
	if (!btf_is_composite(b.type))
		return draft("%s has no members", at->path);

	if (!find_member(at->btf, b.type, name, &member, NULL)) {
		find_member(at->btf, b.type, name, &member, &near);
		return draft("%s has no member %s%s", at->path, name, near_hint(&near));
	}
	at->path = draft("%s%s%s", at->path, is_pointer ? "->" : ".", name);
	at->id = member.id;
	at->offset += member.bit / 8;
	at->bit = member.bit % 8;
	at->width = member.width;
	at->next = NULL;
	return NULL;
}

static char *walk(const struct prototype *proto, const char *path, struct place *at)
{
	const char *next = path + strcspn(path, "-.");
	char *why, *name;

	at->path = draft("%.*s", (int)(next - path), path);
	why = start_at(proto, at->path, at);
	while (!why && *next) {
		bool by_arrow = *next == '-';

		next += by_arrow ? 2 : 1;
		name = draft("%.*s", (int)tt_name_length(next), next);
		next += strlen(name);
		why = enter(at, by_arrow, name);
	}
	return why;
}

/* The type of the only thing that is in @type, or 0. An array of one byte is still text. */
static u32 only_content(const struct btf *btf, const struct btf_type *type)
{
	if (btf_is_array(type) && btf_array(type)->nelems == 1 &&
	    btf__resolve_size(btf, btf_array(type)->type) > 1)
		return btf_array(type)->type;
	if (btf_is_composite(type) && btf_vlen(type) == 1 && !btf_member_bitfield_size(type, 0))
		return btf_members(type)->type;
	return 0;
}

/* A wrapper around a single value, such as atomic_t or a short bitmap, stands for that value. */
static struct bare unwrap(struct place *at)
{
	u32 inner;

	while ((inner = only_content(at->btf, bare_type(at->btf, at->id).type)))
		at->id = inner;
	return bare_type(at->btf, at->id);
}

static bool is_integer(const char *type)
{
	return check_type(type).field.style != TT_AS_STRING;
}

/* The type of @width bits of an integer of @type, which are @shift bits up in @size bytes. */
static char *take_bits(const char *path, const char **type, unsigned int width, unsigned int shift,
		       unsigned int size)
{
	struct tt_arg whole = check_type(*type);
	u8 style = whole.field.style;

	if (!whole.size || whole.conversion || style > TT_AS_HEX)
		return draft("%s is %u bits within a word, which a probe cannot fetch as %s", path,
			     width, *type);
	*type = draft("%sb%u@%u/%u", style == TT_AS_SIGNED ? "s" : style == TT_AS_HEX ? "x" : "",
		      width, shift, 8 * size);
	return NULL;
}

/* Move to the smallest aligned word around the bitfield, which reaches into no other page. */
static char *fetch_bitfield(struct place *at, const char *path, const char **type)
{
	unsigned int size = at->pointer ? 1 : WORD_SIZE, first;

	while ((first = at->offset % size * 8 + at->bit) + at->width > 8 * size) {
		if (size == WORD_SIZE)
			return draft("%s is a bitfield that lies in two words", path);
		size *= 2;
	}
	at->offset -= at->offset % size;
	if (btf__endianness(at->btf) == BTF_BIG_ENDIAN)
		first = 8 * size - first - at->width;
	return take_bits(path, type, at->width, first, size);
}

static char *describe(const struct prototype *proto, struct place *at, const char *path,
		      const char *type, struct value *value)
{
	struct object o = { proto, path, path_last_name(path), .next = at->next };
	u32 whole = at->id;
	struct bare b = unwrap(at);
	char *why;

	o.id = at->id;
	o.is_result = at->id == whole && !strcmp(path, "$retval");
	value->enumeration = btf_is_any_enum(b.type) ? b.type : NULL;
	value->is_bool = !type && btf_is_int(b.type) && btf_int_encoding(b.type) & BTF_INT_BOOL;
	if (btf_is_array(b.type) && !at->pointer && !(type && is_integer(type)))
		return draft("%s is an array in a register", path);
	/* The bits of a char are a number, and no character. */
	if (at->width && !type && !strcmp(b.name, "char"))
		type = btf_int_encoding(b.type) & BTF_INT_SIGNED ? "s8" : "u8";
	why = meaning_of(&o, type, &value->type);
	if (why)
		return why;

	if (!at->pointer && at->offset % WORD_SIZE && !at->width)
		at->width = 8 * min(btf__resolve_size(at->btf, at->id), WORD_SIZE);
	if (at->width)
		why = fetch_bitfield(at, path, &value->type);
	/* A string is named by its first byte. An array is there already. */
	else if (!is_integer(value->type) && !btf_is_array(b.type))
		why = follow(at);
	if (at->is_user && !strcmp(value->type, "string"))
		value->type = "ustring";
	return why ?: fetch_of(at, &value->fetch);
}

/* A path with the wrong one of "." and "->" is followed all the same, to test the advice. */
char *value_find(const struct prototype *proto, const char *path, const char *type,
		 struct value *value)
{
	struct place at = { .btf = proto->btf };
	char *why;

	*value = (struct value){};
	why = walk(proto, path, &at) ?: describe(proto, &at, at.path, type, value);
	if (at.mistake)
		why = draft(why ? "%s, and %s" : "%s; write %s", at.mistake, why ?: at.path);
	if (why)
		*value = (struct value){};
	return why;
}

char *value_constant(const struct prototype *proto, const struct value *value, const char *name,
		     long long *number)
{
	const struct btf_type *type = value->enumeration;
	struct near near = { .wanted = name };

	for (unsigned int i = 0; i < btf_vlen(type); i++) {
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
	return draft("the enum has no constant %s%s", name, near_hint(&near));
}
