// SPDX-License-Identifier: GPL-2.0
/* The events with which IBS or SPE sample all operations. */
#include <sys/param.h>

#include "source/common/spe_packets.h"
#include "source/sample/events.h"

/* Each of IBS's samples is an interrupt. Only one in a hundred or so is of a miss. */
#define IBS_OPS_HZ 6000
#define IBS_KIND_HZ 12000 /* if only one kind of operation is wanted */
#define IBS_CYCLES_HZ 2000
#define IBS_FIRST_PERIOD (IBS_PERIOD_STEP * 65537)
#define IBS_MIN_OPS (IBS_PERIOD_STEP * 251)
#define IBS_MIN_CYCLES (IBS_PERIOD_STEP * 4099)

/* SPE writes to memory, and costs only the reader. */
#define SPE_HZ 20000
#define SPE_PERIOD_STEP 256
#define FASTEST_OPS 6e9 /* a second */

static struct sample_event ibs_event(const struct host_op_pmu *pmu, bool by_time)
{
	return (struct sample_event){ .name = by_time ? "ibs_op/cnt_ctl=0/" : "ibs_op/cnt_ctl=1/",
				      .config = by_time ? 0 : IBS_COUNTS_OPS,
				      .sampler = SAMPLER_IBS,
				      .can_filter = pmu->filters,
				      .first_period = IBS_FIRST_PERIOD,
				      .min_period = by_time ? IBS_MIN_CYCLES : IBS_MIN_OPS,
				      .hz = by_time ? IBS_CYCLES_HZ : IBS_OPS_HZ };
}

static struct sample_event spe_event(enum op_choice operations)
{
	uint64_t filter = operations == OPS_MISPREDICTED ? SPE_BRANCHES :
			  operations == OPS_SLOW	 ? 0 :
							   SPE_LOADS | SPE_STORES;

	return (struct sample_event){ .name = "arm_spe",
				      .config = SPE_TIMESTAMPS | SPE_JITTER | filter,
				      .sampler = SAMPLER_SPE,
				      .hz = SPE_HZ };
}

static void add(struct sample_events *events, struct sample_event event, bool addresses,
		int callers)
{
	event.type = events->op_pmu.type;
	event.addresses = addresses;
	event.kind = addresses ? ANY_SAMPLE_KIND : NO_SAMPLE_KIND;
	event.callers = callers;
	events->at[events->nr++] = event;
}

/*
 * Only samples by operations count misses fairly. But a loop that does nothing but wait for a line
 * has next to no operations, so for accesses they take turns with samples by time.
 */
void events_add_operations(struct sample_events *events, const struct host *host,
			   enum op_choice operations, int callers, struct sample_summary *summary)
{
	bool ibs = host->id.vendor == MODEL_VENDOR_AMD, addresses = operations == OPS_ACCESSES;

	if (ibs)
		add(events, ibs_event(&events->op_pmu, operations == OPS_ALL), addresses, callers);
	else
		add(events, spe_event(operations), addresses, 0);
	if (ibs && addresses)
		add(events, ibs_event(&events->op_pmu, true), addresses, callers);
	else if (ibs && operations != OPS_ALL)
		events->at->hz = IBS_KIND_HZ;
	events->operations = operations;
	summary->sampler = events->at->sampler;
	summary->classed = addresses;
	summary->by_time = operations == OPS_ALL;
	summary->tells_dies = ibs && operation_tells_dies(&host->id);
}

void events_fix_spe_period(struct sample_events *events, int nr_cpus)
{
	struct sample_event *event = events->at;
	uint64_t period = (uint64_t)(FASTEST_OPS / events_hz(events, event, nr_cpus));

	event->first_period = roundup(MAX(period, events->op_pmu.min_period), SPE_PERIOD_STEP);
}
