/* SPDX-License-Identifier: GPL-2.0 */
/* A line cut at a separator. Fields can be joined again, as perf quotes none of them. */
#ifndef SOURCE_PERFSTAT_SCAN_FIELDS_H
#define SOURCE_PERFSTAT_SCAN_FIELDS_H

#include <stdbool.h>

#define SCAN_MAX_LINE 16384
#define MAX_FIELDS 1024
#define FIELDS_AHEAD 16

struct fields {
	char text[SCAN_MAX_LINE];
	char *at[MAX_FIELDS + FIELDS_AHEAD]; /* so many are empty past the last, to look ahead */
	char separator;
	int nr;
};

void fields_split(struct fields *fields, const char *text, char separator);
/* Undoes the split after field @at. */
void fields_rejoin(struct fields *fields, int at, char with);

bool is_digits(const char *text);

#endif
