/* SPDX-License-Identifier: GPL-2.0 */
/* The check at every start. */
#ifndef TMA_CHECK_H
#define TMA_CHECK_H

#include "job.h"

/* Task context. @pmu is freshly claimed for @layout on @cpu, and has no slice open afterwards. */
int tma_check(struct tma_pmu *pmu, const struct tma_layout *layout, int cpu,
	      struct netlink_ext_ack *extack);

#endif
