// SPDX-License-Identifier: GPL-2.0
/* Asks perf for counters and hands them straight back, so that the tool can plan for them. */
#include "probe.h"

#include <linux/perf_event.h>

#include "alloc.h"
#include "event.h"
#include "refuse.h"
#include "runner.h"
#include "spread.h"

/* Returns the mask of the claims that were granted, or an error. */
static int probe_cpu(const struct tma_claim *claims, unsigned int count, int cpu)
{
	struct perf_event *held[TMA_MAX_PROBE];
	unsigned int nr_held = 0;
	int result = 0;

	for (unsigned int i = 0; i < count && result >= 0; i++) {
		struct perf_event *event;

		if (tma_layout_offers(tma_runner_layout(cpu), &claims[i].event)) {
			result |= BIT(i);
			continue;
		}
		event = tma_pmu_take(&claims[i], cpu, NULL);
		if (!IS_ERR(event)) {
			held[nr_held++] = event;
			result |= BIT(i);
		} else if (PTR_ERR(event) != -EBUSY) {
			result = PTR_ERR(event);
		}
	}
	while (nr_held)
		perf_event_release_kernel(held[--nr_held]);
	return result;
}

static int parse_claims(struct tma_claim *claims, const struct nlattr *events, unsigned int count,
			struct netlink_ext_ack *extack)
{
	int err = tma_require_pmu(extack);

	for (unsigned int i = 0; !err && i < count; i++) {
		struct tma_event *event = &claims[i].event;

		*event = tma_event_at(events, i);
		err = tma_event_validate(event, event->counters ? TMA_ROLE_LANE : TMA_ROLE_ALWAYS,
					 extack);
	}
	return err;
}

struct probing {
	const struct tma_claim *claims;
	unsigned int count;
	int result[]; /* by CPU */
};

static void probe_quietly(int cpu, void *context)
{
	struct probing *probing = context;

	probing->result[cpu] = probe_cpu(probing->claims, probing->count, cpu);
}

static int probe_cpus(const struct cpumask *cpus, const struct tma_claim *claims,
		      unsigned int count, u16 *granted, struct netlink_ext_ack *extack)
{
	struct probing *probing = kvzalloc(struct_size(probing, result, nr_cpu_ids), TMA_GFP);
	int cpu, err = 0;

	if (!probing)
		return -ENOMEM;
	probing->claims = claims;
	probing->count = count;
	tma_spread(cpus, probe_quietly, probing);
	for_each_cpu(cpu, cpus) {
		err = min(err, probing->result[cpu]);
		*granted++ = probing->result[cpu];
	}
	kvfree(probing);
	return err ? refuse(extack, -err, "perf failed on one of the CPUs") : 0;
}

static int probe_anchored(const struct cpumask *cpus, int cpu, struct tma_claim *claims,
			  unsigned int count, u16 *granted, struct netlink_ext_ack *extack)
{
	struct perf_event *anchor = tma_pmu_anchor(&claims[0].event, cpu, extack);
	int err;

	if (IS_ERR(anchor))
		return PTR_ERR(anchor);
	err = tma_pmu_resolve_claims(claims, count, cpu, extack);
	err = err ?: probe_cpus(cpus, claims, count, granted, extack);
	perf_event_release_kernel(anchor);
	return err;
}

int tma_probe(const struct cpumask *cpus, const struct nlattr *events, u16 *granted,
	      struct netlink_ext_ack *extack)
{
	int count = tma_events_in(events), cpu = tma_pick_cpu(cpus, extack), err;
	struct tma_claim *claims;

	if (cpu < 0)
		return cpu;
	if (count <= 0 || count > TMA_MAX_PROBE)
		return refuse(extack, EINVAL, "the list of events is missing or has a bad size");
	claims = kcalloc(count, sizeof(*claims), TMA_GFP);
	if (!claims)
		return -ENOMEM;
	err = parse_claims(claims, events, count, extack);
	err = err ?: probe_anchored(cpus, cpu, claims, count, granted, extack);
	kfree(claims);
	return err;
}
