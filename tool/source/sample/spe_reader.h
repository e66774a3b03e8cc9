/* SPDX-License-Identifier: GPL-2.0 */
/* Reads SPE's trace as it is written, and merges it with the kernel's records by time. */
#ifndef SOURCE_SAMPLE_SPE_READER_H
#define SOURCE_SAMPLE_SPE_READER_H

#include "source/common/evsel.h"
#include "source/common/spe_trace.h"

struct spe_reader {
	struct evsel_target where; /* to open SPE's event on; it has no rings if that is not used */
	struct spe_trace trace;
	struct time_queue queue;
	uint64_t horizon;		/* all up to this time has been queued, by the next flush */
	uint64_t flushed_at;		/* by clock_now() */
	bool stopped;			/* the kernel has disabled an event whose buffer was full */
	uint64_t overflows, collisions; /* how often it has reported each */
};

/* @reader gets the records of @others' rings, SPE's own, and PERF_RECORD_SPE. */
void spe_reader_init(struct spe_reader *spe, const struct evsel_target *others, size_t memory,
		     ring_reader *reader, void *context);
void spe_reader_free(struct spe_reader *spe);

/* @evsel is SPE's. If this is the @last time, that has been disabled, and nothing is held back. */
void spe_reader_drain(struct spe_reader *spe, const struct evsel *evsel,
		      const struct evsel_target *others, bool last);
void spe_reader_note_gaps(const struct spe_reader *spe, struct sample_summary *summary);

#endif
