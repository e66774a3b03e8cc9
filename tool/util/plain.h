/* SPDX-License-Identifier: GPL-2.0 */
/* Reads text as people save and paste it. */
#ifndef UTIL_PLAIN_H
#define UTIL_PLAIN_H

#include <stddef.h>
#include <stdio.h>

/*
 * The @size bytes at @head, which were read already, and the rest of @in; @size becomes their
 * length. NULL with errno set, to EFBIG if they pass @limit. The caller frees them.
 */
char *plain_load(FILE *in, const char *head, size_t *size, size_t limit);

/*
 * A copy in UTF-8 with \n for every line's end, plain spaces and apostrophes, and no control
 * characters but tabs. The caller frees it.
 */
char *plain_text(const char *bytes, size_t size);

#endif
