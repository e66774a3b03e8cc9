/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's locks that had to be waited for, by cache line, from lock:contention_begin. */
#ifndef ANALYSIS_LINES_LOCKS_H
#define ANALYSIS_LINES_LOCKS_H

#include <stdio.h>

#include "source/sample/sampler.h"
#include "util/hashmap.h"

struct locks {
	struct hashmap lines;
	int address_at, flags_at; /* in the tracepoint's record */
};

void locks_init(struct locks *locks, size_t memory);
void locks_free(struct locks *locks);

/* Reads the tracepoint's "format" file, which may be NULL. False if it is of no use. */
bool locks_event(struct locks *locks, FILE *format, struct sample_event *event);
/* The same, from tracefs. */
bool locks_find_event(struct locks *locks, struct sample_event *event);

void locks_add(struct locks *locks, const struct sample *sample);
/* The kind of lock in the line at @address, or NULL. */
const char *locks_find(const struct locks *locks, uint64_t address, int *offset);

#endif
