/* SPDX-License-Identifier: GPL-2.0 */
#include "probes.h"
int tt_timediff(unsigned int passes);
int tt_measure_init(void);
void tt_measure_exit(void);
