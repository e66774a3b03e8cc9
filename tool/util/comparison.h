/* SPDX-License-Identifier: GPL-2.0 */
/* A name, an inequality and a number: the heart of --fail-on and of --trigger. */
#ifndef UTIL_COMPARISON_H
#define UTIL_COMPARISON_H

#include <stdbool.h>

struct comparison {
	char name[64];
	bool above, or_equal;
	double limit;
	bool has_sign, has_percent;
};

/* Reads "NAME>5", "NAME <= -2.5%" and the like. Returns what follows after any spaces, or NULL. */
const char *comparison_parse(struct comparison *comparison, const char *text);

/* Never for NaN. */
bool comparison_holds(const struct comparison *comparison, double value);

#endif
