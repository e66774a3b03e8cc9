/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's small text files of statistics. */
#ifndef UTIL_STATFILE_H
#define UTIL_STATFILE_H

/* Opens for reading, or returns -1. */
int statfile_open(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The whole file as it is now, or NULL, as for an @fd of -1. The caller frees it. */
char *statfile_reread(int fd);
char *statfile_read(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The number that the file starts with, or @otherwise. */
long statfile_number(const char *path, long otherwise);

/* The line after the one that @line points into, or NULL. */
const char *text_next_line(const char *line);

/* The number in column @n, from 0, of this line. NaN if there is none, or no @line. */
double text_column(const char *line, int n);

/* The number that follows @key at the start of a line. NaN if there is none, or no @text. */
double text_keyed(const char *text, const char *key);

#endif
