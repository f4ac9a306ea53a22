// SPDX-License-Identifier: GPL-2.0
/*
 * Our three architectures agree on up to two words of aligned integers and
 * pointers: those take the next free registers, as long as they fit there. They
 * differ on all else, so from the first parameter of another sort on, tt does not
 * guess. Big-endian ppc64 has its own rules for every struct, even as a result.
 */
#include <bpf/btf.h>

#include "common/parse/def.h"
#include "names/abi.h"
#include "names/meaning.h"

/* A larger result is written through a pointer, which may be an extra first parameter. */
#if defined(__x86_64__)
#include "module/arch/x86_64/regs.h"
#define RESULT_POINTER_FIRST	1
#elif defined(__aarch64__)
#include "module/arch/arm64/regs.h"
#define RESULT_POINTER_FIRST	0
#else
#include "module/arch/ppc64/regs.h"
#define RESULT_POINTER_FIRST	1
#endif

/* Does it have only integers and pointers, each at a multiple of its size from @offset? */
static bool is_plain(const struct btf *btf, u32 id, unsigned int offset)
{
	struct bare b = bare_type(btf, id);
	const struct btf_type *type = b.type;
	long long size = btf__resolve_size(btf, id);

	if (btf_is_array(type))
		return is_plain(btf, btf_array(type)->type, offset);
	if (!btf_is_composite(type))
		return !b.is_float && size > 0 && size <= WORD_SIZE && !(offset % size);
	for (unsigned int i = 0; i < btf_vlen(type); i++) {
		if (!btf_member_bitfield_size(type, i) &&
		    !is_plain(btf, btf_members(type)[i].type,
			      offset + btf_member_bit_offset(type, i) / 8))
			return false;
	}
	return true;
}

static bool is_odd_struct(const struct btf *btf, u32 id)
{
	if (!btf_is_composite(bare_type(btf, id).type))
		return false;
	return btf__endianness(btf) == BTF_BIG_ENDIAN ||
	       (btf__resolve_size(btf, id) <= 2 * WORD_SIZE && !is_plain(btf, id, 0));
}

/* The words that a value of type @id takes, or -1 if that depends on the architecture. */
static int words_of(const struct btf *btf, u32 id)
{
	long long size = btf__resolve_size(btf, id);

	if (size < 0 || size > 2 * WORD_SIZE || is_odd_struct(btf, id) || !is_plain(btf, id, 0))
		return -1;
	return DIV_ROUND_UP(size, WORD_SIZE);
}

/* The words that the first @count parameters take, or -1 if one of them is of another sort. */
static int words_before(const struct prototype *proto, unsigned int count)
{
	const struct btf_param *params = btf_params(proto->type);
	int used = 0;

	if (!proto->is_void && is_odd_struct(proto->btf, proto->type->type))
		return -1;
	if (!proto->is_void && btf__resolve_size(proto->btf, proto->type->type) > 2 * WORD_SIZE)
		used = RESULT_POINTER_FIRST;
	for (unsigned int i = 0; i < proto->hidden + count; i++) {
		int words = words_of(proto->btf, params[i].type);

		if (words < 0 ||
		    (used < TT_REGISTER_PARAMETERS && used + words > TT_REGISTER_PARAMETERS))
			return -1;
		used += words;
	}
	return used - proto->hidden;
}

static unsigned int most_words(const struct prototype *proto)
{
	return proto->is_tracepoint ? TT_TRACEPOINT_MAX_PARAMETERS : TT_MAX_PARAMETERS;
}

unsigned int prototype_words(const struct prototype *proto)
{
	int words = words_before(proto, proto->count);

	return words < 0 ? most_words(proto) : (unsigned int)words;
}

bool prototype_has_only_registers(const struct prototype *proto)
{
	int words = words_before(proto, proto->count);

	return proto->is_certain && !proto->is_variadic && words >= 0 && words <= TT_REGISTER_PARAMETERS;
}

char *abi_place(const struct prototype *proto, unsigned int index, unsigned int *n)
{
	const char *name = prototype_parameter(proto, index);
	int end = words_before(proto, index + 1);

	if (end < 0)
		return draft("%s is, or comes after, a struct, a float or a wide number whose place tt cannot tell",
			     name);
	if (end > (int)most_words(proto))
		return draft("%s lies beyond the %u words of parameters that a probe can read",
			     name, most_words(proto));
	*n = words_before(proto, index) + 1;
	return (int)*n > end ? draft("%s is an empty struct", name) : NULL;
}

bool abi_returns_word(const struct prototype *proto)
{
	return !proto->is_void && words_of(proto->btf, proto->type->type) == 1;
}
