/* SPDX-License-Identifier: GPL-2.0 */
/* Finds what the user means by a name, in any of a program's files, or says why there is nothing.
 */
#ifndef SYMBOLS_POINTS_NAMING_H
#define SYMBOLS_POINTS_NAMING_H

#include "symbols/points/lookup.h"
#include "symbols/points/program.h"
#include "util/strbuf.h"

struct named_points {
	struct object *object; /* the first file that has any */
	struct matches matches;
	bool is_usdt;
};

/* The caller frees found->matches.at, even after a failure. */
int naming_find(struct program *program, const char *text, struct named_points *found,
		struct error *err);

/* Without its file and its parameters. */
const char *naming_function(const char *text, struct names *names);

/* "a, b @last c" */
void naming_list(struct strbuf *buf, const struct few_names *few, const char *last);

#endif
