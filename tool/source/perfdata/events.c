// SPDX-License-Identifier: GPL-2.0
/* All of a file's events have their id at the same place in a record. */
#include "source/perfdata/events.h"

#include <stdio.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/order.h"

struct event_id {
	uint64_t id;
	size_t event;
};

void file_event_rename(struct file_event *event, const char *name)
{
	if (name && name[0])
		snprintf(event->summary.name, sizeof(event->summary.name), "%s", name);
}

/* For old pipes and unfinished files, which have no names. */
static void name_by_config(struct file_event *event)
{
	static const char *const names[][PERF_COUNT_HW_BRANCH_MISSES + 1] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults" },
	};
	const struct perf_event_attr *attr = &event->attr;

	snprintf(event->summary.name, sizeof(event->summary.name), "type=%u,config=%#llx",
		 attr->type, attr->config);
	if (attr->type < ARRAY_SIZE(names) && (uint32_t)attr->config < ARRAY_SIZE(*names))
		file_event_rename(event, names[attr->type][(uint32_t)attr->config]);
}

bool file_events_add(struct file_events *events, struct cursor attr, struct cursor ids)
{
	struct file_event *event;

	if (events->nr == FILE_MAX_EVENTS ||
	    cursor_left(&ids) / sizeof(uint64_t) > FILE_MAX_IDS - events->nr_ids)
		return false;
	while (cursor_left(&ids) >= sizeof(uint64_t))
		*APPEND(events->ids, events->nr_ids) =
			(struct event_id){ cursor_u64(&ids), events->nr };
	event = APPEND(events->at, events->nr);
	memcpy(&event->attr, attr.at, MIN(cursor_left(&attr), sizeof(event->attr)));
	event->summary.unused = true;
	name_by_config(event);
	return true;
}

void file_events_free(struct file_events *events)
{
	free(events->at);
	free(events->ids);
}

static int by_id(const void *a, const void *b)
{
	return ORDER(((const struct event_id *)a)->id, ((const struct event_id *)b)->id);
}

struct file_event *file_events_find(struct file_events *events, uint64_t id)
{
	const struct event_id *found;

	if (!events->ids)
		return NULL;
	if (events->nr_sorted != events->nr_ids)
		qsort(events->ids, events->nr_ids, sizeof(*events->ids), by_id);
	events->nr_sorted = events->nr_ids;
	found = bsearch(&(struct event_id){ .id = id }, events->ids, events->nr_ids, sizeof(*found),
			by_id);
	return found ? &events->at[found->event] : NULL;
}

/* The records that perf makes up itself have the id 0, and the fields of the first event. */
struct file_event *file_events_owner(struct file_events *events,
				     const struct perf_event_header *header)
{
	const struct perf_event_attr *first = &events->at->attr;
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	uint64_t id = 0;

	if (events->nr > 1 && (is_sample || first->sample_id_all))
		id = record_field(header, first->sample_type,
				  first->sample_type & PERF_SAMPLE_IDENTIFIER ?: PERF_SAMPLE_ID);
	if (!id)
		return events->at;
	return file_events_find(events, id) ?: is_sample ? NULL : events->at;
}
