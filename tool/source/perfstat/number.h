/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as perf prints them in any locale, and as a spreadsheet saves them again. */
#ifndef SOURCE_PERFSTAT_NUMBER_H
#define SOURCE_PERFSTAT_NUMBER_H

#include <stdbool.h>

enum mark {
	MARK_NONE, /* or one that never comes before decimals: a space, an apostrophe */
	MARK_POINT,
	MARK_COMMA,
	NR_MARKS,
};

struct number {
	double value;
	enum mark group_mark; /* between its thousands */
	bool doubtful;	      /* such as 1.234, which was read as 1234 */
};

/* Reads a count. Returns false if it is malformed, or was rounded to a few digits. */
bool number_parse(const char *text, struct number *number);

/* Reads a number without thousands, whose point may be a comma. NaN for anything else, or NULL. */
double number_decimal(const char *text);

/* From 0 to 1, for the percentage of the time that an event was counted. NaN as above. */
double number_share(const char *percent);

/*
 * Reads a figure, which may have a minus and a percent sign. @value is NaN for "nan" or nothing.
 * Returns false for other text.
 */
bool number_figure(const char *text, double *value);

#endif
