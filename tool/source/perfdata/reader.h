/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the source that reads a perf.data. */
#ifndef SOURCE_PERFDATA_READER_H
#define SOURCE_PERFDATA_READER_H

#include "source/common/family.h"
#include "source/perfdata/choice.h"
#include "source/perfdata/pt_file.h"

struct reader {
	struct source source;
	struct description description;
	enum op_choice operations;
	size_t memory; /* for the queue */
	bool several_sockets, wants_callers;
	struct cpuset cpus; /* that were asked for; none for all */
	bool picks_cpus;
	struct family family; /* likewise, if it has a root */
	uint64_t booted;      /* this host, by the time of day */

	const struct sink *sink;
	const struct perf_event_header *first; /* of the kernel's records, until it is drained */
	struct time_queue queue;
	uint64_t horizon; /* the latest time before the last round */
	struct spe_trace spe;
	struct file_event *spe_event; /* NULL unless it is used */
	struct pt_file pt;

	uint64_t first_time, last_time; /* of the samples */
	struct cpuset sampled_cpus;
	uint64_t unreadable;		/* records */
	uint64_t overflowed, own_count; /* samples that found a buffer full, by two accounts */

	struct input input;
};

/* deliver.c */

/* Reads to the end, and hands the records to reader->sink. */
void reader_deliver_all(struct reader *reader);

/* account.c */

/* Completes the summary. Fails if the file has not one sample to give. */
int reader_account(struct reader *reader, struct error *err);

#endif
