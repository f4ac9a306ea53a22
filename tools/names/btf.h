/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What BTF, the kernel's description of its own types, says of a function.
 * btf.c finds the function, value.c follows a name to its value, and meaning.c
 * gives that a type. They need libbpf; without it, absent.c takes their place.
 *
 * A function here that returns a "char *" returns NULL, or a draft() that
 * says what is wrong. It prints nothing, since a glob expects some failures.
 */
#ifndef TT_BTF_H
#define TT_BTF_H

#include "symbols.h"

#define BTF_DIRECTORY	"/sys/kernel/btf"

/**
 * struct types - the BTF of a kernel and its modules, each loaded when it is first needed
 * @directory: has the file "vmlinux", and a file for each module
 * @files: those that were asked for
 */
struct types {
	const char *directory;
	struct btf_file *files;
};

/**
 * struct prototype - the parameters and the result of a function or a tracepoint
 * @name: of the function or the tracepoint
 * @btf: has its types
 * @type: its BTF_KIND_FUNC_PROTO
 * @hidden: leading parameters of @type that are not the tracepoint's
 * @count: its parameters, without those
 * @is_tracepoint: it is one
 * @is_void: it returns nothing
 * @is_certain: BTF has not taken it from another function of that name
 * @is_variadic: more may follow those parameters
 */
struct prototype {
	const char *name;
	const struct btf *btf;
	const struct btf_type *type;
	unsigned int hidden;
	unsigned int count;
	bool is_tracepoint;
	bool is_void;
	bool is_certain;
	bool is_variadic;
};

/**
 * struct value - how the module gets at what a name stands for
 * @fetch: in the module's syntax, such as "+64(+32($arg1))"
 * @type: the module's type for it, such as "u64"
 * @enumeration: its BTF type if that is an enum, or NULL
 * @is_bool: it is 0 or 1, whatever @type could hold
 */
struct value {
	const char *fetch;
	const char *type;
	const struct btf_type *enumeration;
	bool is_bool;
};

/* Load the kernel's own BTF, unless that has been done. A reason outlasts the drafts. */
char *types_load(struct types *types);

/* After types_load() and symbols_load(). @module is NULL for the kernel proper. */
char *prototype_find(struct types *types, const struct symbols *symbols, const char *module,
		     const char *name, bool is_tracepoint, struct prototype *proto);

/* The name of parameter @index, which is "argN" where BTF has none. */
const char *prototype_parameter(const struct prototype *proto, unsigned int index);

/* The highest N for which $argN may hold a parameter, or a part of one. */
unsigned int prototype_words(const struct prototype *proto);

/* Is it certain that no parameter is on the stack? */
bool prototype_has_only_registers(const struct prototype *proto);

/*
 * @path is a parameter or "$retval", and any number of "->MEMBER" and ".MEMBER".
 * @type is the one that the user has asked for, or NULL.
 */
char *value_find(const struct prototype *proto, const char *path, const char *type,
		 struct value *value);

/* Look @name up among the constants of the value's enum. */
char *value_constant(const struct prototype *proto, const struct value *value, const char *name,
		     long long *number);

#endif
