/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns one pass of the iterator into a snapshot, and goes after the threads that hold others up.
 */
#ifndef SOURCE_WAITS_CHASE_H
#define SOURCE_WAITS_CHASE_H

#include "source/source.h"
#include "source/waits/probes.h"

/*
 * Hands over the snapshot and its stacks, and with @final the open waits as totals. Holders are
 * interrupted for their stacks only on @cpus. Returns how many stacks it read.
 */
size_t chase_holders(const struct probes *probes, const struct pass *pass,
		     const struct cpuset *cpus, bool final, const struct sink *sink);

#endif
