/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the bytes of the kernel's perf records into plain structs. */
#ifndef SOURCE_COMMON_PERF_RECORD_H
#define SOURCE_COMMON_PERF_RECORD_H

#include "source/record.h"
#include "util/bytes.h"

/*
 * What our own events ask for, so that a record's time and event are found without knowing either.
 */
#define RECORD_COMMON_FIELDS                                                            \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

/* Whose registers and addresses the records hold. */
enum record_arch {
	ARCH_X86_64,
	ARCH_ARM64,
	ARCH_OTHER_64,
	ARCH_OTHER_32,
#ifdef __aarch64__
	ARCH_HOST = ARCH_ARM64,
#else
	ARCH_HOST = ARCH_X86_64,
#endif
};

/* Has an event's samples carry their callers, and @stack_bytes of the user's stack unless that is
 * 0. */
void record_ask_for_callers(struct perf_event_attr *attr, int depth, unsigned int stack_bytes);

static inline struct cursor record_body(const struct perf_event_header *header)
{
	return cursor_of(header + 1, header->size - sizeof(*header));
}

/*
 * The word of PERF_SAMPLE_TID, _TIME, _ID, _CPU or _IDENTIFIER in any record of an event with the
 * sample_type @fields, and with sample_id_all. 0 if it has none.
 */
uint64_t record_field(const struct perf_event_header *header, uint64_t fields, uint64_t field);
/* These two are for our own events. */
uint64_t record_time(const struct perf_event_header *header);
uint64_t record_event_id(const struct perf_event_header *header);

/*
 * @header is aligned to 8 bytes, and @attr is its event's. False for a record that is cut short or
 * of no interest.
 */
bool record_parse_from(const struct perf_event_header *header, const struct perf_event_attr *attr,
		       enum record_arch arch, struct record *record);

static inline bool record_parse(const struct perf_event_header *header,
				const struct perf_event_attr *attr, struct record *record)
{
	return record_parse_from(header, attr, ARCH_HOST, record);
}

/* perf_sample.c */

/* The part of that for PERF_RECORD_SAMPLE. */
void record_take_sample(struct cursor *cursor, uint16_t misc, const struct perf_event_attr *attr,
			enum record_arch arch, struct record *record);

#endif
