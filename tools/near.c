// SPDX-License-Identifier: GPL-2.0
#include "near.h"

#define COMPARED	64	/* characters of the wanted name */
#define EDIT		16	/* an edit counts as much as this many characters around a match */

/* The fewest characters to insert, delete or replace. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t len = strnlen(a, COMPARED), row[COMPARED + 1];

	for (size_t i = 0; i <= len; i++)
		row[i] = i;
	for (; *b; b++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= len; i++) {
			size_t replaced = diagonal + (a[i - 1] != *b);
			size_t shifted = min_t(size_t, row[i], row[i - 1]) + 1;

			diagonal = row[i];
			row[i] = min_t(size_t, replaced, shifted);
		}
	}
	return row[len];
}

/* A name that contains the wanted one is near, as i_ino is to ino. */
static size_t distance(const char *wanted, const char *name)
{
	if (strstr(name, wanted))
		return EDIT + strlen(name) - strlen(wanted);
	return EDIT * edit_distance(wanted, name);
}

void near_offer(struct near *n, const char *name)
{
	size_t far = distance(n->wanted, name), at;

	for (at = 0; at < n->count && n->best[at].distance <= far; at++) {
		if (!strcmp(n->best[at].name, name))
			return;
	}
	if (at == NEAR_MAX)
		return;
	n->count += n->count < NEAR_MAX;
	memmove(&n->best[at + 1], &n->best[at], (n->count - at - 1) * sizeof(*n->best));
	n->best[at].name = name;
	n->best[at].distance = far;
}

char *near_hint(const struct near *n)
{
	char *hint = draft("%s", !n->count ? "" : n->count == 1 ? "; the nearest is " :
							      "; the nearest are ");

	for (size_t i = 0; i < n->count; i++)
		hint = draft("%s%s%s", hint, i ? ", " : "", n->best[i].name);
	return hint;
}
