/* SPDX-License-Identifier: GPL-2.0 */
/* Tries one of perf's general counters on a loop whose branches are known, in a millisecond. */
#ifndef SOURCE_COUNTER_CHECK_H
#define SOURCE_COUNTER_CHECK_H

#include "source/common/pmu_setup.h"

/* Fails with EIO if the counter miscounts. One that cannot be had is no failure. */
int counter_check(const struct pmu_setup *setup, struct error *err);
/* The same, on this host's first core type. */
int counter_check_host(struct error *err);

#endif
