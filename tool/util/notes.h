/* SPDX-License-Identifier: GPL-2.0 */
/* A list of sentences for the reader, each kept once. */
#ifndef UTIL_NOTES_H
#define UTIL_NOTES_H

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. */
struct notes {
	char **at;
	size_t nr;
};

/* Returns false if the list has it already. */
bool notes_add(struct notes *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));
void notes_add_all(struct notes *notes, const struct notes *more);
/* Leaves the list empty, and ready for more. */
void notes_free(struct notes *notes);

#endif
