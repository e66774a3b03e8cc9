/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads what perf stat printed, as text, CSV or JSON, into counts. Where the counts are hidden, as
 * by toplev and PerfSpect too, it takes the figures as they were printed.
 *
 *	bytes -> plain text -> a table of samples -> the model that fits -> counts
 */
#ifndef SOURCE_PERFSTAT_PERFSTAT_H
#define SOURCE_PERFSTAT_PERFSTAT_H

#include <stdio.h>

#include "source/source.h"

#define PERFSTAT_MAX_MIB 64

/*
 * Returns the @size bytes of @head and the rest of @in, which the caller frees, and sets @size to
 * their length. Messages call the file @name.
 */
char *perfstat_load(FILE *in, const char *head, size_t *size, const char *name, struct error *err);

int perfstat_read(const char *bytes, size_t size, const char *name,
		  const struct file_hints *options, struct reading *reading, struct error *err);

#endif
