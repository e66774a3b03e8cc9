/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's perf records, as plain structs. */
#ifndef SOURCE_RECORD_H
#define SOURCE_RECORD_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define RECORD_MAX_CALLERS 127

/* What every event asks for, so that a record's time and event are found without knowing either. */
#define RECORD_COMMON_FIELDS                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

enum record_kind {
	RECORD_SAMPLE,
	RECORD_MAP,
	RECORD_NAME,
	RECORD_EXEC,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_LOST,
	RECORD_THROTTLE,
};

struct sample {
	int event; /* in the request */
	int cpu;
	uint64_t ip;
	bool exact; /* the very instruction that caused the event */
	uint64_t address;
	uint64_t period; /* how many events it stands for */
	int nr_callers;
	uint64_t callers[RECORD_MAX_CALLERS]; /* inside the calling instructions, the nearest first
					       */
	const char *raw;
	size_t raw_size;
	const struct perf_branch_entry *branches; /* the latest first */
	size_t nr_branches;
};

struct map {
	uint64_t start, end, offset;
	uint64_t device, inode; /* 0 without a file */
	bool executable, shared;
	const char *path;
};

/* Its pointers lead into the bytes that it was parsed from. */
struct record {
	enum record_kind kind;
	uint64_t time;
	pid_t pid, tid;
	union {
		struct sample sample;
		struct map map;
		const char *name; /* RECORD_NAME and RECORD_EXEC */
		pid_t parent;	  /* RECORD_FORK: the process */
		uint64_t lost;
	};
};

uint64_t record_time(const struct perf_event_header *header);
uint64_t record_event_id(const struct perf_event_header *header);

/* @fields is the event's sample_type. False for a record that is cut short or of no interest. */
bool record_parse(const struct perf_event_header *header, uint64_t fields, struct record *record);

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

#endif
