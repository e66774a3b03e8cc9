/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's locks that had to be waited for, by cache line. */
#ifndef ANALYSIS_LINES_LOCKS_H
#define ANALYSIS_LINES_LOCKS_H

#include "source/record.h"
#include "util/hashmap.h"

struct locks {
	struct hashmap lines;
};

void locks_init(struct locks *locks, size_t memory);
void locks_free(struct locks *locks);

void locks_add(struct locks *locks, const struct lock_wait *wait);
/* The kind of lock in the line at @address, or NULL. */
const char *locks_find(const struct locks *locks, uint64_t address, int *offset);
/* The kernel's type for that kind. */
const char *locks_type(const char *kind);

#endif
