/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint lock:contention_begin, whose layout differs from kernel to kernel. */
#ifndef SOURCE_SAMPLE_LOCK_EVENT_H
#define SOURCE_SAMPLE_LOCK_EVENT_H

#include <stdio.h>

#include "source/record.h"

struct lock_format {
	int id;
	int address_at, flags_at; /* in its record */
};

/* Reads its "format" file; with a NULL @file, that of tracefs. False if it is of no use. */
bool lock_format_read(struct lock_format *format, FILE *file);

/* Turns its sample into a RECORD_LOCK. False if that is too short. */
bool lock_decode(const struct lock_format *format, struct record *record);

#endif
