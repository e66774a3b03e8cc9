// SPDX-License-Identifier: GPL-2.0
/* Formats notes, and drops repeats. */
#include "util/notes.h"

#include <string.h>

#include "util/alloc.h"

bool notes_add(struct notes *notes, const char *format, ...)
{
	AUTO_FREE char *note = NULL;
	va_list args;

	va_start(args, format);
	note = xvasprintf(format, args);
	va_end(args);
	for (size_t i = 0; i < notes->nr; i++)
		if (!strcmp(notes->at[i], note))
			return false;
	*APPEND(notes->at, notes->nr) = xstrdup(note);
	return true;
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
	for (size_t i = 0; i < more->nr; i++)
		notes_add(notes, "%s", more->at[i]);
}

void notes_free(struct notes *notes)
{
	while (notes->nr)
		free(notes->at[--notes->nr]);
	free(notes->at);
	notes->at = NULL;
}
