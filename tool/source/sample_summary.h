/* SPDX-License-Identifier: GPL-2.0 */
/* How a sampling run went: what was sampled, how often, and what was missed. */
#ifndef SOURCE_SAMPLE_SUMMARY_H
#define SOURCE_SAMPLE_SUMMARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SAMPLE_MAX_EVENTS 8
#define SAMPLE_DEFAULT_MEMORY ((size_t)64 << 20)

struct event_summary {
	char name[80];
	bool opened;  /* an optional event may not be */
	bool precise; /* the samples name the very instruction */
	uint64_t samples;
	uint64_t min_period, max_period; /* the period follows the event's rate in steps */
	double coverage;		 /* the share of the time for which it had a counter */
};

struct sample_summary {
	double seconds;
	int nr_cpus;
	bool user_only; /* sampling the kernel was not permitted */
	int nr_events;
	struct event_summary events[SAMPLE_MAX_EVENTS];
	uint64_t lost;	    /* records for which the kernel found the buffer full */
	uint64_t throttled; /* times that the kernel paused an event for interrupting too often */
	uint64_t dropped;   /* samples given up to stay within the memory limit */

	/* Whole sentences on all that limits the result, the above included. */
	char **notes;
	size_t nr_notes;
};

void summary_note(struct sample_summary *summary, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Adds the notes on samples that were lost, throttled or dropped. */
void summary_note_gaps(struct sample_summary *summary);
void summary_free(struct sample_summary *summary);

#endif
