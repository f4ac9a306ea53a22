// SPDX-License-Identifier: GPL-2.0
#include "hist/table.h"

static struct table_row **bucket_of(struct table *t, const struct key *key)
{
	u64 words[sizeof(*key) / sizeof(u64)], hash = 0;

	memcpy(words, key, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = (hash ^ hash >> 32 ^ words[i]) * 0x9e3779b97f4a7c15;
	return &t->buckets[(hash >> 32) * TABLE_BUCKETS >> 32];
}

struct table_row *table_row(struct table *t, const struct key *key, const char *function)
{
	bool is_limited = key->by == BY_COMM || key->by == BY_PID || key->by == BY_CPU;
	struct table_row **bucket = bucket_of(t, key), *row;

	for (row = *bucket; row; row = row->next)
		if (!memcmp(&row->key, key, sizeof(*key)))
			return row;
	if (is_limited && t->keys == MAX_KEYS)
		return table_row(t, &(struct key){ key->type, BY_NO_ROOM, .comm = "" }, function);

	row = allocated(malloc(sizeof(*row)));
	*row = (struct table_row){ *key, *bucket, function };
	*bucket = row;
	APPEND(t->rows, t->count) = row;
	t->keys += is_limited;
	return row;
}

static int compare(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static int compare_rows(const void *first, const void *second)
{
	const struct table_row *a = *(void **)first, *b = *(void **)second;
	int busier = a->key.by == BY_CPU ? 0 : compare(b->histogram.calls, a->histogram.calls);

	return strcmp(a->function, b->function) ?: compare(a->key.by, b->key.by) ?: busier ?:
	       a->key.by == BY_COMM ? strcmp(a->comm, b->comm) : compare(a->key.number, b->key.number);
}

void table_sort(struct table *t)
{
	if (t->count)
		qsort(t->rows, t->count, sizeof(*t->rows), compare_rows);
}

void table_clear(struct table *t)
{
	for (size_t i = 0; i < t->count; i++) {
		histogram_free(&t->rows[i]->histogram);
		free(t->rows[i]);
	}
	free(t->rows);
	memset(t, 0, sizeof(*t));
}
