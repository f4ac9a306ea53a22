/* SPDX-License-Identifier: GPL-2.0 */
/* The start and end of probes_glue.c. Its other calls are in probe/hit.h. */
#ifndef _TT_PROBE_GLUE_H
#define _TT_PROBE_GLUE_H

int tt_hits_init(void);
void tt_hits_exit(void);

#endif /* _TT_PROBE_GLUE_H */
