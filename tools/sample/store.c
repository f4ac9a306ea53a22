// SPDX-License-Identifier: GPL-2.0
#include "sample/store.h"

static const char * const reasons[LOSS_KINDS] = {
	[LOST_IN_KERNEL] = "samples that were lost because tt could not keep up",
	[LOST_THROTTLED] = "samples that kernel.perf_event_max_sample_rate did not allow",
	[LOST_OVERWRITTEN] = "the oldest samples, which had no room without --stream",
	[LOST_NAMES] = "samples that lack a program's frames, because tt had lost track of the programs",
	[LOST_CPU] = "CPUs that came online, and had no samples for a moment",
};

static void add_loss(struct loss *sum, struct loss more)
{
	sum->first = sum->count ? sum->first : more.first;
	sum->last = more.last;
	sum->count += more.count;
}

struct sample *sample_free(struct sample *sample)
{
	struct sample *next = sample->next;

	free(sample);
	return next;
}

static size_t size_of(const struct sample *sample)
{
	return sizeof(*sample) + sample->len;
}

void store_add(struct store *store, struct sample *sample)
{
	pthread_mutex_lock(&store->lock);
	*(store->oldest ? &store->newest->next : &store->oldest) = sample;
	store->newest = sample;
	store->bytes += size_of(sample);
	while (store->bytes > store->room) {
		sample = store->oldest;
		add_loss(&store->losses[LOST_OVERWRITTEN],
			 (struct loss){ 1, sample->ticks, sample->ticks });
		store->bytes -= size_of(sample);
		store->oldest = sample_free(sample);
	}
	pthread_mutex_unlock(&store->lock);
}

void store_lose(struct store *store, enum loss_kind kind, struct loss loss)
{
	if (!loss.count)
		return;
	pthread_mutex_lock(&store->lock);
	add_loss(&store->losses[kind], loss);
	pthread_mutex_unlock(&store->lock);
}

struct sample *store_take(struct store *store, u64 since, u64 until)
{
	struct sample *taken, **end;

	pthread_mutex_lock(&store->lock);
	taken = store->oldest;
	for (end = &taken; *end && (*end)->ticks <= until; end = &(*end)->next)
		store->bytes -= size_of(*end);
	store->oldest = *end;
	*end = NULL;
	pthread_mutex_unlock(&store->lock);

	while (taken && taken->ticks < since)
		taken = sample_free(taken);
	return taken;
}

void store_gaps(struct store *store, u64 since, u64 until, char **gaps)
{
	pthread_mutex_lock(&store->lock);
	for (int kind = 0; kind < LOSS_KINDS; kind++) {
		struct loss *loss = &store->losses[kind];

		if (loss->count && loss->first <= until && loss->last >= since)
			extend(gaps, "%s: %s%llu\n", reasons[kind],
			       loss->first < since || loss->last > until ? "up to " : "",
			       loss->count);
		if (loss->last <= until)
			loss->count = 0;
	}
	pthread_mutex_unlock(&store->lock);
}
