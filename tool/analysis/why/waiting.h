/* SPDX-License-Identifier: GPL-2.0 */
/* Whether threads' waits are worth watching, and what they weigh against the other findings. */
#ifndef ANALYSIS_WHY_WAITING_H
#define ANALYSIS_WHY_WAITING_H

#include "analysis/waits/waits.h"
#include "analysis/why/trouble.h"

bool waiting_is_likely(const struct usage *usage, const struct troubles *troubles);

/*
 * The costliest wait for a lock or for the kernel, if that holds back more threads than the
 * worst trouble does, and more than @stalled, the share of running time that has another cause.
 */
const struct wait *waiting_leader(const struct waits *waits, const struct usage *usage,
				  const struct troubles *troubles, double stalled);

/* The wait that says more of this trouble, or NULL. */
const struct wait *waiting_behind(const struct waits *waits, enum trouble trouble);

/* The running thread at the end of its chain, if that mostly runs there; or NULL. */
const struct wait_link *waiting_runner(const struct wait *wait);

#endif
