/* SPDX-License-Identifier: GPL-2.0 */
/* A paragraph that is put together piece by piece. What does not fit is cut off. */
#ifndef RENDER_PROSE_H
#define RENDER_PROSE_H

#include <stddef.h>

/* Starts zeroed. */
struct prose {
	char text[2048];
};

/* Line breaks become spaces. */
void prose_add(struct prose *prose, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds other people's text, escaped and at most about @width columns of it. */
void prose_name(struct prose *prose, const char *name, size_t width);

/* Adds @text, and frees it. */
void prose_take(struct prose *prose, char *text);

/* Adds what goes before item @index of a list of @nr: nothing, a comma, or @last ("and"). */
void prose_separate(struct prose *prose, int index, int nr, const char *last);

#endif
