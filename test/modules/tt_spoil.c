// SPDX-License-Identifier: GPL-2.0
/* Stray writes: loading this module spoils random bytes of the rings' slots and of the schema. */
#include <linux/module.h>
#include <linux/prandom.h>

#include "common/schema.h"
#include "timetrace.h"

/* The address of the variable tt_schema, which is not exported. */
static unsigned long schema_at;
module_param(schema_at, ulong, 0);

static unsigned int seed;
module_param(seed, uint, 0);

static void spoil(struct rnd_state *random, void *start, size_t size, unsigned int bytes)
{
	while (bytes--)
		((u8 *)start)[prandom_u32_state(random) % size] = prandom_u32_state(random);
}

static int __init spoil_init(void)
{
	struct tt_schema *schema = *(struct tt_schema **)schema_at;
	struct rnd_state random;
	unsigned int cpu;

	prandom_seed_state(&random, seed);
	for_each_possible_cpu(cpu) {
		struct tt_ring *ring = per_cpu_ptr(&tt_ring, cpu);

		spoil(&random, ring->slots, ring->mask + 1, ring->mask / 128);
	}
	spoil(&random, schema->word, 512, 16);
	spoil(&random, (u8 *)schema->word + TT_SCHEMA_FORMAT_BYTES, 256, 16);
	spoil(&random, schema->unloaded, sizeof(schema->unloaded) + sizeof(schema->syscalls), 1024);
	return 0;
}
module_init(spoil_init);

MODULE_DESCRIPTION("Spoils timetrace's memory");
MODULE_LICENSE("GPL");
