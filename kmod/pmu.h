/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's counters: granted by perf, programmed by us. */
#ifndef TMA_PMU_H
#define TMA_PMU_H

#include <linux/netlink.h>

#include "slice.h"

struct perf_event;

/* An event in the form in which it goes to the hardware. */
struct tma_setting {
	u64 select; /* the event select, less its enable bit; 0 leaves the lane unused */
	u64 extra;  /* the value for @msr */
	u32 msr;    /* its extra register, or 0 */
	u32 counters;
	u8 holder;	 /* the lane that owns @msr */
	bool restricted; /* some general counter would count it wrongly */
};

/* How to ask perf for one counter. */
struct tma_claim {
	struct tma_event event;
	u64 select; /* for a lane: the event by which perf is to place it */
	u32 msr;    /* the extra register that comes with it, or 0 */
};

struct tma_counter {
	struct perf_event *event;
	u64 total; /* its count at the last swap */
	u64 tag;   /* with @idx: where perf had put it then */
	int idx;
	u32 class;
	u64 extra; /* what we last wrote to the extra register that it holds */
};

/* Belongs to the caller while it claims or releases, and in between to its CPU. */
struct tma_pmu {
	struct tma_counter counter[TMA_MAX_COUNTERS]; /* always-on events, then lanes */
	struct tma_counter *slots;		      /* the one with PERF_METRICS, or NULL */
	unsigned int nr_always, nr_lanes;
	u64 width_mask;	    /* the bits that a counter has */
	u32 global_control; /* see tma_global_control() */
	u64 idle_cycles; /* the first counter's count, when tma_pmu_cycles_below() last read it */
	const struct tma_setting *loaded; /* one for each lane; NULL before the first swap */
	bool loaded_well;
};

enum tma_swap_result {
	TMA_SWAP_KEEP,
	TMA_SWAP_DROP,	/* the lanes may have counted wrongly */
	TMA_SWAP_LOST,	/* perf took a counter away: nothing was read or written */
	TMA_SWAP_FALSE, /* the caller's finding: the swap was made, but its counts cannot be true */
};

/* Task context. */
struct perf_event *tma_pmu_anchor(const struct tma_event *event, int cpu,
				  struct netlink_ext_ack *extack);
int tma_pmu_resolve(const struct tma_event *event, int cpu, struct tma_setting *setting,
		    struct netlink_ext_ack *extack);
int tma_pmu_resolve_claims(struct tma_claim *claims, unsigned int count, int cpu,
			   struct netlink_ext_ack *extack);
struct perf_event *tma_pmu_take(const struct tma_claim *claim, int cpu,
				struct netlink_ext_ack *extack);
int tma_pmu_claim(struct tma_pmu *pmu, const struct tma_claim *claims, unsigned int nr_always,
		  unsigned int nr_lanes, int cpu, struct netlink_ext_ack *extack);
void tma_pmu_release(struct tma_pmu *pmu);

/* On the counters' CPU, with interrupts off, and never from an NMI. */
enum tma_swap_result tma_pmu_swap(struct tma_pmu *pmu, const struct tma_setting *next,
				  struct tma_slice *slice);
enum tma_swap_result tma_pmu_freeze_and_read(struct tma_pmu *pmu, struct tma_slice *slice,
					     u64 *frozen);
void tma_pmu_thaw(struct tma_pmu *pmu);
bool tma_pmu_cycles_below(struct tma_pmu *pmu, u64 cycles);
bool tma_pmu_all_running(const struct tma_pmu *pmu);
bool tma_pmu_slots_preloaded(const struct tma_pmu *pmu);
bool tma_pmu_slots_behave(struct tma_pmu *pmu);

/* On the counters' CPU, not preemptible. */
bool tma_pmu_silent_running(const struct tma_pmu *pmu, const struct tma_setting *last,
			    const struct tma_slice *slice);
bool tma_pmu_misplaced(const struct tma_pmu *pmu);

#endif
