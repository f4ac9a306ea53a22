/* SPDX-License-Identifier: GPL-2.0 */
/* All the probes there are, and the lines that add and remove them. */
#ifndef _TT_PROBE_REGISTRY_H
#define _TT_PROBE_REGISTRY_H

#include "probe/probe.h"
#include "probe/source/source.h"

/**
 * struct tt_owner - a recording, as far as its probes are concerned
 * @rings: where its probes record
 * @tgid: the process that they ignore, or -1
 * @listening: its probes have been started
 * @streams: it writes the trace out as it goes, which no probe is to record
 * @whole: the probes that are added now are to see the tasks outside @scope too
 * @stands_in: its probes are there only to be timed
 * @spare: the memory that its probes may use beyond their weight
 * @newest: the probe that the latest line has added, or NULL
 * @scope: the tasks and CPUs that its probes listen to, or NULL for all
 * @passed: the &tt_source.trouble that has last found none
 *
 * An owner's probes wait for tt_registry_start(), and only the owner can remove them.
 */
struct tt_owner {
	struct tt_rings *rings;
	pid_t tgid;
	bool listening;
	bool streams;
	bool whole;
	bool stands_in;
	size_t spare;
	const struct tt_probe *newest;
	struct tt_scope *scope;
	const char *(*passed)(void);
};

/*
 * Lines must be weighed and run between these two calls, which take and release
 * a mutex. The second does all the waiting, once for many lines: until removed
 * probes are gone, and until new ones are in their final state.
 */
int tt_registry_open(void);
int tt_registry_close(void);

/*
 * Add to @weight the memory that a line would take. Returns false if that of later
 * lines cannot be told, since this one is refused or removes probes.
 */
bool tt_registry_weigh(char *line, const struct tt_owner *owner, struct tt_weight *weight);

/* Refuse, before any is added, probes that weigh more than the budget has left. */
int tt_registry_afford(struct tt_owner *owner, size_t bytes);

/* Add or remove what one line says. An error has been through tt_refuse(). */
int tt_registry_run(char *line, struct tt_owner *owner, struct tt_verdict *verdict);

/* As tt_registry_run() returns it for a quiet verdict, when the site alone is at fault. */
#define TT_SITE_REFUSED	1

int tt_registry_start(struct tt_owner *owner, pid_t ignored_tgid);
int tt_registry_switch(bool on);
void tt_registry_disown(struct tt_owner *owner);
int tt_registry_for_each(void (*function)(const struct tt_probe *probe, void *data), void *data);
void tt_registry_for_owned(const struct tt_owner *owner,
			   void (*function)(struct tt_probe *probe, void *data), void *data);

/* What the parser needs to know of this kernel, from lookups.c. */
extern const struct tt_lookups tt_kernel_lookups;

int tt_registry_init(void);
void tt_registry_exit(void);

#endif /* _TT_PROBE_REGISTRY_H */
