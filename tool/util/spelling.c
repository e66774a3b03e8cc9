// SPDX-License-Identifier: GPL-2.0
/* By the edit distance. */
#include "util/spelling.h"

#include <string.h>

#define LONGEST_NAME 128

/* The fewest insertions, deletions and replacements that turn @a into @b. */
static int edit_distance(const char *a, const char *b)
{
	int row[LONGEST_NAME + 1];
	int length = strnlen(b, LONGEST_NAME);

	for (int k = 0; k <= length; k++)
		row[k] = k;
	for (; *a; a++) {
		int diagonal = row[0]++;

		for (int k = 1; k <= length; k++) {
			int replace = diagonal + (*a != b[k - 1]);
			int skip = 1 + (row[k] < row[k - 1] ? row[k] : row[k - 1]);

			diagonal = row[k];
			row[k] = replace < skip ? replace : skip;
		}
	}
	return row[length];
}

int spelling_remoteness(const char *typed, const char *name)
{
	int distance = edit_distance(typed, name);

	return distance > 2 && strlen(typed) > 1 && strstr(name, typed) ? 2 : distance;
}
