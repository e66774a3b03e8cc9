/* SPDX-License-Identifier: GPL-2.0 */
/* Finds out which counters perf would grant. */
#ifndef TMA_PROBE_H
#define TMA_PROBE_H

#include <linux/cpumask.h>
#include <linux/netlink.h>

/* Under the module's lock. @granted has an entry for each CPU of @cpus. */
int tma_probe(const struct cpumask *cpus, const struct nlattr *events, u16 *granted,
	      struct netlink_ext_ack *extack);

#endif
