/* SPDX-License-Identifier: GPL-2.0 */
/* A plan that has passed all checks, in the form in which CPUs run it. */
#ifndef TMA_PLAN_H
#define TMA_PLAN_H

#include <linux/cpumask.h>
#include <linux/jiffies.h>
#include <net/netlink.h>

#include "pmu.h"

struct tma_set {
	struct tma_setting lane[TMA_MAX_LANES];
	unsigned int offset; /* of its sums, in words: see sums.h */
	u8 columns;	     /* 1 for cycles, and 1 for each lane in use */
	u8 weight;
	bool has_kept; /* one of its events is that of the kept set */
};

/* Constant once parsed, but for the first four fields, which the module's lock guards. */
struct tma_plan {
	struct list_head link;
	u32 id;
	u64 born;  /* no slice of it ended earlier */
	u64 ended; /* or later; U64_MAX until it is retired */

	struct cpumask *cpus;
	struct nlattr *source; /* as it was sent */
	struct tma_claim claim[TMA_MAX_COUNTERS];
	struct tma_setting check[2]; /* branches in both modes, and in user mode only */
	unsigned int nr_always;	     /* 0: the plan holds nothing */
	unsigned int nr_lanes;
	unsigned int nr_sets;
	unsigned int round; /* the sum of the weights */
	unsigned int ticks; /* of a slice; 0: no timer */
	unsigned int words; /* of all the sets' sums */
	enum tma_by by;
	unsigned int nr_keys;
	bool reuses_keys;
	int kept; /* the kept set, or -1 */
	struct tma_claim kept_claim;
	int slots; /* the always-on event that has PERF_METRICS, or -1 */
	struct tma_set set[];
};

extern const struct nla_policy tma_plan_policy[TMA_PLAN_A_MAX + 1];

static inline u64 tma_plan_slice_ns(const struct tma_plan *plan)
{
	return (u64)plan->ticks * TICK_NSEC;
}

/* Whether a plan of @request, which has passed its policy, may want keys. */
bool tma_request_has_keys(const struct nlmsghdr *request);

/* Task context, with CPU hotplug locked out. */
struct tma_plan *tma_plan_parse(const struct nlattr *nest, struct netlink_ext_ack *extack);
void tma_plan_free(struct tma_plan *plan);

int tma_parse_cpus(struct cpumask *cpus, const struct nlattr *attr, struct netlink_ext_ack *extack);
/* An online CPU of @cpus, for choice the one that we are on; or an error. */
int tma_pick_cpu(const struct cpumask *cpus, struct netlink_ext_ack *extack);

#endif
