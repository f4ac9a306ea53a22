// SPDX-License-Identifier: GPL-2.0
/*
 * C's types do not tell all. An unsigned long may be a count, an address of code or
 * an error, and a char * may be no string. There the kernel's habits of naming decide.
 */
#include <bpf/btf.h>
#include <fnmatch.h>

#include "common/event.h"
#include "names/abi.h"
#include "names/meaning.h"

/* Each is a list of parts of names, in which a word has an _ on both sides and $ is the end. */
#define PARTS(...)	((const char * const []){ __VA_ARGS__, NULL })
#define CODE_ADDRESS	PARTS("_ip_$", "_nip_$", "_pc_$", "_caller_$", "_call_site_$", "_callsite_$", \
			      "_ret_addr_$", "_location_$", "_fn_$", "_func_$", "_function_$", \
			      "_callback_$", "_handler_$")
#define GUEST_CODE	PARTS("kvm", "vcpu")
#define BUFFER_LENGTH	PARTS("_count_$", "_nbytes_$", "len_$", "length_$")

/* Functions whose result may be from -4095 to -1 and yet be no error. */
#define COMPARES	PARTS("cmp_$", "_cmp_", "compare")
#define ALL_BITS_COUNT	PARTS("mask_", "hash_", "size_", "_count_", "_scan_", "_slab_", "pfn_", "mfn_", \
			      "_jiffies_", "_timeout_", "_timer_", "_random_", "_strto", "rcu_", \
			      "_seq_", "reg_$", "_bit_", "_bits_", "_chunk_", "_memneq_", "_miss_", \
			      "_orders_")

static bool is_named(const char *name, const char * const *parts)
{
	const char *whole = draft("_%s_$", name);

	while (*parts && !strstr(whole, *parts))
		parts++;
	return *parts;
}

struct bare bare_type(const struct btf *btf, u32 id)
{
	struct bare b = {};

	for (;; id = b.type->type) {
		b.type = btf__type_by_id(btf, id);
		b.name = btf__name_by_offset(btf, b.type->name_off);
		if (!btf_is_mod(b.type) && !btf_is_typedef(b.type))
			break;
		b.is_const |= btf_is_const(b.type);
		b.is_user |= btf_is_type_tag(b.type) && !strcmp(b.name, "user");
		b.is_percpu |= btf_is_type_tag(b.type) && !strcmp(b.name, "percpu");
		b.was_typedef |= btf_is_typedef(b.type);
	}
	b.is_float = btf_is_float(b.type) ||
		     (btf_is_int(b.type) && (strstr(b.name, "float") || strstr(b.name, "double")));
	return b;
}

/* Is the object's type such a typedef, or defined by way of one? */
static bool has_typedef(const struct object *o, const char *glob)
{
	const struct btf *btf = o->proto->btf;
	const struct btf_type *type = btf__type_by_id(btf, o->id);

	for (; btf_is_mod(type) || btf_is_typedef(type); type = btf__type_by_id(btf, type->type)) {
		if (btf_is_typedef(type) && !fnmatch(glob, btf__name_by_offset(btf, type->name_off), 0))
			return true;
	}
	return false;
}

static bool is_scalar_size(unsigned int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* File names are "const unsigned char *". Other unsigned chars, and u8, are bytes. */
static bool is_letter(struct bare b)
{
	return btf_is_int(b.type) &&
	       (!strcmp(b.name, "char") ||
		(!strcmp(b.name, "unsigned char") && b.is_const && !b.was_typedef));
}

/* An address in a virtual machine would be named after one of the host's functions. */
static bool is_code_address(const struct object *o)
{
	return is_named(o->name, CODE_ADDRESS) && !is_named(o->proto->name, GUEST_CODE) &&
	       !is_named(o->path, GUEST_CODE);
}

/* Text that comes with its length need not end in a NUL, and may not have been written yet. */
static bool is_buffer(const struct object *o)
{
	const struct btf *btf = o->proto->btf;

	return o->next && btf_is_int(bare_type(btf, o->next->type).type) &&
	       (strstr(o->name, "buf") ||
		is_named(btf__name_by_offset(btf, o->next->name_off), BUFFER_LENGTH));
}

/* A result is no string, since it may be an error. */
static const char *pointer_type(const struct object *o, struct bare target)
{
	if (btf_is_func_proto(target.type))
		return "symbol";
	if (o->is_result)
		return "errptr";
	if (btf_is_void(target.type) && is_code_address(o))
		return "symbol";
	return is_letter(target) && !is_buffer(o) ? "string" : "x64";
}

/* NULL if it is just a number. */
static const char *special_integer(const struct object *o, struct bare b)
{
	bool is_word = b.type->size == WORD_SIZE;

	if (!strcmp(b.name, "char"))
		return "char";
	if (btf_int_encoding(b.type) & BTF_INT_SIGNED) {
		if (!o->is_result || b.type->size < sizeof(int) ||
		    has_typedef(o, "*time*_t") || has_typedef(o, "*clock_t") ||
		    is_named(o->proto->name, COMPARES))
			return NULL;
		return is_word ? "errno64" : "errno32";
	}
	/* IS_ERR_VALUE() is for a plain unsigned long, and not for a size_t or a u64. */
	if (is_word && o->is_result && !b.was_typedef && !strstr(b.name, "long long") &&
	    !is_named(o->proto->name, ALL_BITS_COUNT))
		return "errval";
	return is_word && is_code_address(o) ? "symbol" : NULL;
}

static char *integer_type(const struct object *o, struct bare b, const char **type)
{
	bool is_big = btf__endianness(o->proto->btf) == BTF_BIG_ENDIAN;
	const char *special = special_integer(o, b);
	unsigned int bits = 8 * b.type->size;

	/* A virtio device is little-endian, or else has the byte order of its guest. */
	if (has_typedef(o, "__fs[136]?") || has_typedef(o, "__hc[136]?") ||
	    (is_big && has_typedef(o, "__virtio[136]?")))
		return draft("the byte order of %s depends on the device; write %s:u%ule or %s:u%ube",
			     o->path, o->path, bits, o->path, bits);
	if (has_typedef(o, "__sum16"))
		*type = "x16be";
	else if (has_typedef(o, "__be[136]?"))
		*type = draft("u%ube", bits);
	else if (has_typedef(o, "__le[136]?"))
		*type = draft("u%ule", bits);
	else if (special)
		*type = special;
	else
		*type = draft("%c%u", btf_int_encoding(b.type) & BTF_INT_SIGNED ? 's' : 'u', bits);
	return NULL;
}

/* An array that is longer than a string is kept has its string cut before it ends. */
static char *array_type(const struct object *o, const struct btf_array *array, const char *wanted,
			const char **type)
{
	struct bare element = bare_type(o->proto->btf, array->type);
	bool of_bytes = btf_is_int(element.type) && element.type->size == 1;
	unsigned int count = array->nelems;

	if (wanted && (!of_bytes || !count))
		*type = wanted;
	else if (!of_bytes)
		return draft("%s is an array, and a probe records only those of bytes", o->path);
	else if (!count)
		return draft("BTF has no length for the array %s; write %s:string if it ends in a NUL, or a length as in %s:char[8] or %s:x8[8]",
			     o->path, o->path, o->path, o->path);
	else if (wanted || is_letter(element))
		*type = count > TT_HIT_STRING_LEN ? "string" : draft("char[%u]", count);
	else if (2 * count > TT_HIT_STRING_LEN)
		return draft("%s has %u bytes; write %s:x8[%d] for the first of them", o->path, count,
			     o->path, TT_HIT_STRING_LEN / 2);
	else
		*type = draft("x8[%u]", count);
	return NULL;
}

char *meaning_of(const struct object *o, const char *wanted, const char **type)
{
	const struct btf *btf = o->proto->btf;
	struct bare b = bare_type(btf, o->id);
	long long size = btf__resolve_size(btf, o->id);

	/* Two types leave a size open, which BTF knows. */
	if (btf_is_array(b.type) && (!wanted || !strcmp(wanted, "string")))
		return array_type(o, btf_array(b.type), wanted, type);
	if (wanted && !strcmp(wanted, "errno") && (size == sizeof(int) || size == WORD_SIZE))
		*type = draft("errno%lld", 8 * size);
	else if (wanted)
		*type = wanted;
	else if (btf_is_ptr(b.type))
		*type = pointer_type(o, bare_type(btf, b.type->type));
	else if (b.is_float)
		return draft("%s is a floating-point number, which a probe cannot print", o->path);
	else if (btf_is_composite(b.type) && !is_scalar_size(size))
		return draft("%s is a whole %s; name one of its members", o->path,
			     btf_is_union(b.type) ? "union" : "struct");
	else if (btf_is_composite(b.type))
		*type = draft("x%lld", 8 * size);
	else if (btf_is_any_enum(b.type) && is_scalar_size(size))
		*type = draft("%c%lld", btf_kflag(b.type) ? 's' : 'u', 8 * size);
	else if (btf_is_int(b.type) && is_scalar_size(size) && btf_int_bits(b.type) == 8 * size)
		return integer_type(o, b, type);
	else
		return draft("%s is no number of 8, 16, 32 or 64 bits", o->path);
	return NULL;
}
