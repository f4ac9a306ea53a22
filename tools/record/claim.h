/* SPDX-License-Identifier: GPL-2.0 */
/* Which rings a run of tt record uses, and how large they are. */
#ifndef TT_RECORD_CLAIM_H
#define TT_RECORD_CLAIM_H

#include "verbs.h"

enum claim {
	CLAIM_OWN,	/* rings of its own */
	CLAIM_MAIN,	/* it waits for the main rings to freeze */
	CLAIM_FROZEN,	/* they are frozen already, and it only saves them */
	CLAIM_KEPT,	/* it only saves what another recording has left */
};

/* Claim rings for @recording. @status becomes the module's, but for the size of those rings. */
int claim_rings(enum claim *claim, struct recording *recording, const struct options *options,
		bool has_probes, struct tt_status *status);

/* With -b, and once the probes have their memory: make room for the events of tt_record() too. */
int claim_main_room(struct recording *recording, const struct options *options, bool has_probes);

/* Do without the module, if @options allow that and it is not to be had. */
int claim_alone(bool *is_alone, const struct options *options);

#endif
