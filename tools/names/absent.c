// SPDX-License-Identifier: GPL-2.0
/* btf.h for a tt without libbpf. Since types_load() fails, nothing else is ever asked for. */
#include "names/btf.h"

static char *const lacking = "this tt was built without libbpf, which reads BTF; install libbpf-dev (libbpf-devel on Fedora) and build tt again";

char *types_load(struct types *types)
{
	return lacking;
}

char *prototype_find(struct types *types, const struct symbols *symbols, const char *module,
		     const char *name, bool is_tracepoint, struct prototype *proto)
{
	return lacking;
}

const char *prototype_parameter(const struct prototype *proto, unsigned int index)
{
	return "";
}

unsigned int prototype_words(const struct prototype *proto)
{
	return 0;
}

bool prototype_has_only_registers(const struct prototype *proto)
{
	return false;
}

char *value_find(const struct prototype *proto, const char *path, const char *type,
		 struct value *value)
{
	return lacking;
}

char *value_constant(const struct prototype *proto, const struct value *value, const char *name,
		     long long *number)
{
	return lacking;
}
