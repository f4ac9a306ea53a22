// SPDX-License-Identifier: GPL-2.0
/* Start and end the lower layers of the module, in the order that timetrace.c does. */
#include "kernel.h"

#include "lib/boot.h"
#include "lib/error.h"
#include "read/trace.h"
#include "ring/freeze.h"
#include "ring/quiesce.h"
#include "ring/schema.h"

/* No writer runs beside a reader here. */
int tt_quiesce_briefly(void)
{
	return 0;
}

void tt_quiesce(void)
{
}

bool tt_cpu_is_stuck(unsigned int cpu)
{
	return false;
}

const char *tt_boot_id(void)
{
	return "";
}

/* Memory is plentiful, but all that is taken must be given back. */
static size_t held;

int tt_budget_take(size_t bytes, size_t replaced, struct tt_shortage *shortage)
{
	held += bytes;
	return 0;
}

int tt_budget_check_passing(size_t bytes, struct tt_shortage *shortage)
{
	return 0;
}

void tt_budget_give(size_t bytes)
{
	held -= bytes;
}

int tt_refuse(int err, const char *fmt, ...)
{
	return err;
}

void native_boot(unsigned int cpus, unsigned int slots)
{
	native_set_cpus(cpus);
	*(unsigned int *)param_events_per_cpu = slots;
	assert(!tt_clock_init() && !tt_rings_init() && !tt_schema_init() && !tt_traces_init());
	tt_rings_switch(true);
}

void native_unload(void)
{
	tt_rings_switch(false);
	tt_traces_exit();
	tt_schema_exit();
	tt_freeze_exit();
	tt_rings_exit();
	assert(!held);
}
