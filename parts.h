/* SPDX-License-Identifier: GPL-2.0 */
#include "format.h"
int tt_probes_init(void);
void tt_probes_exit(void);
void tt_probe_format(struct tt_line *line, const struct tt_event *event);
u64 tt_probes_missed(void);
void tt_probes_emptied(void);
int tt_timediff(unsigned int passes);
int tt_measure_init(void);
void tt_measure_exit(void);
