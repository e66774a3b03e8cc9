/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a perf.data, and which of them a record belongs to. */
#ifndef SOURCE_PERFDATA_EVENTS_H
#define SOURCE_PERFDATA_EVENTS_H

#include "source/common/perf_record.h"
#include "source/sample_summary.h"

#define FILE_MAX_EVENTS 4096
#define FILE_MAX_IDS (1 << 22) /* one for each event, CPU and thread */

struct file_event {
	struct perf_event_attr attr;
	struct event_summary summary; /* with its name */
};

struct event_id;

/* Starts zeroed. */
struct file_events {
	struct file_event *at;
	size_t nr;
	struct event_id *ids;
	size_t nr_ids, nr_sorted;
};

/* @attr may be of any size. False past either limit. */
bool file_events_add(struct file_events *events, struct cursor attr, struct cursor ids);
void file_events_free(struct file_events *events);

/* NULL if none has that id. */
struct file_event *file_events_find(struct file_events *events, uint64_t id);
/* There is at least one. NULL for a sample of none of them. */
struct file_event *file_events_owner(struct file_events *events,
				     const struct perf_event_header *header);

void file_event_rename(struct file_event *event, const char *name);

#endif
