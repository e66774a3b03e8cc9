/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes samples of SPE's records. Those seldom name their thread, so they go through a queue with
 * the kernel's records of context switches, which then tell who ran.
 */
#ifndef SOURCE_COMMON_SPE_TRACE_H
#define SOURCE_COMMON_SPE_TRACE_H

#include "source/common/spe_packets.h"
#include "source/common/time_queue.h"
#include "source/common/timer_scale.h"
#include "util/hashmap.h"

#define PERF_RECORD_SPE 0x7e5 /* our own type, for a record in the queue */

/* Where a piece of trace comes from. */
struct spe_origin {
	int cpu;       /* or NO_CPU */
	pid_t tid;     /* if the trace is of one thread; else -1 */
	uint64_t time; /* for records that have none */
};

struct spe_cpu;

struct spe_trace {
	struct timer_scale scale;
	uint64_t midr, period;
	struct spe_cpu *cpus;
	struct hashmap threads;
	uint64_t damaged, unowned; /* records */
};

void spe_trace_init(struct spe_trace *trace);
void spe_trace_free(struct spe_trace *trace);

/* Queues the whole records in @bytes, and leaves the cursor at the rest. */
void spe_trace_add(struct spe_trace *trace, const struct spe_origin *origin, struct cursor *bytes,
		   struct time_queue *queue);
/* Learns of threads and switches from any record, in the queue's order. */
void spe_trace_follow(struct spe_trace *trace, const struct record *record);
/* For a PERF_RECORD_SPE that has come out of the queue. */
struct operation spe_trace_sample(struct spe_trace *trace, const struct perf_event_header *header,
				  struct record *record);

/* Says what could not be decoded, or told apart. */
void spe_trace_note_gaps(const struct spe_trace *trace, struct sample_summary *summary);

#endif
