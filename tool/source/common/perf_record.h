/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the bytes of the kernel's perf records into plain structs. */
#ifndef SOURCE_COMMON_PERF_RECORD_H
#define SOURCE_COMMON_PERF_RECORD_H

#include "source/record.h"

/* What every event asks for, so that a record's time and event are found without knowing either. */
#define RECORD_COMMON_FIELDS                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

/* Has an event's samples carry their callers, and @stack_bytes of the user's stack unless that is
 * 0. */
void record_ask_for_callers(struct perf_event_attr *attr, int depth, unsigned int stack_bytes);

uint64_t record_time(const struct perf_event_header *header);
uint64_t record_event_id(const struct perf_event_header *header);

/* @fields is the event's sample_type. False for a record that is cut short or of no interest. */
bool record_parse(const struct perf_event_header *header, uint64_t fields, struct record *record);

#endif
